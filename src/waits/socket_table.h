/* The TCP and Unix sockets of a thread's network namespace. */
#pragma once

#include "waits/census.h"

struct endpoint {
	uint8_t address[16]; /* That of IPv4 as IPv6 maps it. */
	uint16_t port;
};

struct listed_socket {
	uint32_t inode; /* 0 until it has been accepted. */
	bool is_unix, is_stream;
	uint8_t state;
	bool is_probing; /* Its peer has said that it has no room. */
	uint32_t unread, unsent;
	uint32_t peer; /* Of a Unix socket. */
	struct endpoint local, remote;
};

/* These give NULL if there is none. */
const struct listed_socket *socket_table_find(struct census *census, pid_t tid, uint32_t inode);
const struct listed_socket *socket_table_peer(struct census *census, pid_t tid,
					      const struct listed_socket *socket);
/* The one that has yet to accept SOCKET's connection. */
const struct listed_socket *socket_table_listener(struct census *census, pid_t tid,
						  const struct listed_socket *socket);
