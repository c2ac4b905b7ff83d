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

/* What sock_diag would say, for an engine that has looked for itself. */
struct socket_state {
	uint32_t inode;
	int family;
	bool is_listed;                             /* It has an address, or needs none. */
	const void *local_address, *remote_address; /* Of 16 bytes. */
	uint16_t local_port, remote_port;           /* In network order. */
	uint32_t peer;                              /* A UNIX socket's inode; netlink's own port. */
	struct bytes name;
	uint8_t netlink_family;
};

/* VALUE holds the protocol's name, and becomes that of FACT_SOCKET_ENDS. */
bool socket_ends_spell(const struct socket_state *socket, struct buffer *value);
