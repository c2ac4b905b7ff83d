/* Facts about a thread's sockets, in the forms that event/source.h gives. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>
#include <sys/types.h>

bool socket_protocol(pid_t tid, int fd, struct buffer *value);
bool socket_netlink_family(pid_t tid, int fd, struct buffer *value);
bool generic_family_name(uint16_t id, struct buffer *value);

/* What a socket is bound and connected to, from the kernel's sock_diag. The value of
 * FACT_SOCKET_ENDS. */
bool socket_ends(pid_t tid, int fd, struct buffer *value);
