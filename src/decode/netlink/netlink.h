/* What is sent and received on netlink sockets. */
#pragma once

#include "decode/decoder.h"

/* This asks the kernel, so call it once for a message and not for each of its buffers. */
bool is_netlink_socket(struct decoder *d, int fd);

/* One value: the messages in a buffer of netlink socket FD, or the address if it is unreadable. */
void decode_netlink(struct decoder *d, int fd, remote_ptr address, uint64_t length);
