/* What a call says about sockets, for the reports that add it up. */
#pragma once

#include "event/event.h"

#define PASSED_DESCRIPTOR_LIMIT 253 /* The kernel's SCM_MAX_FD. */

/*
 * Replaces TEXT with the address that an entry names or an exit gives: "10.0.0.1:80", "[::1]:80",
 * a path or "@abstract". False if there is none, or it is of another family.
 */
bool call_address(const struct event *event, struct buffer *text);
/* Leaves the host of such a text. */
void address_drop_port(struct buffer *text);
bool address_is_path(const char *text);
/* For an exit: what getsockopt's SO_ERROR has given, or -1 for any other call. */
int call_socket_error(const struct event *exit);
/* Those of SCM_RIGHTS, at the entry of a sendmsg or the exit of a recvmsg. Returns how many. */
size_t call_passed_descriptors(const struct event *event, int fds[PASSED_DESCRIPTOR_LIMIT]);
