/* Facts about a thread's sockets, in the forms that event/source.h gives. */
#ifndef UTRACE_FACTS_SOCKETS_H
#define UTRACE_FACTS_SOCKETS_H

#include "base/buffer.h"

#include <stdbool.h>
#include <sys/types.h>

bool socket_protocol(pid_t tid, int fd, struct buffer *value);
bool socket_netlink_family(pid_t tid, int fd, struct buffer *value);
bool generic_family_name(uint16_t id, struct buffer *value);

#endif
