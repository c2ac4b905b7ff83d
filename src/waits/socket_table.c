#include "waits/socket_table.h"

#include "base/hash.h"
#include "base/memory.h"
#include "facts/sock_diag.h"

#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#define ZERO_WINDOW_TIMER 4

/* One map holds a copy of a socket for each way to find it. */
enum key_kind {
	BY_INODE,
	BY_ENDS,
	BY_PORT,
	BY_WAITING_CLIENT,
	IS_LISTED,
};

struct listing {
	struct map *sockets;
	uint64_t namespace;
};

static uint64_t key_for(const struct listing *listing, enum key_kind kind, const void *data,
			size_t length)
{
	return hash_mix_bytes(hash_mix(hash_mix(1, listing->namespace), kind), data, length);
}

static void put(const struct listing *listing, enum key_kind kind, const void *data, size_t length,
		const struct listed_socket *socket)
{
	uint64_t key = key_for(listing, kind, data, length);

	free(map_remove(listing->sockets, key));
	map_put(listing->sockets, key, memcpy(xcalloc(1, sizeof *socket), socket, sizeof *socket));
}

static struct endpoint endpoint_of(uint8_t family, const void *address, uint16_t port)
{
	struct endpoint end = {.address = {[10] = 0xff, [11] = 0xff}, .port = port};
	size_t size = family == AF_INET ? sizeof(struct in_addr) : sizeof end.address;

	memcpy(end.address + sizeof end.address - size, address, size);
	return end;
}

static bool take_tcp(void *listing, const struct nlmsghdr *answer)
{
	const struct inet_diag_msg *said = NLMSG_DATA(answer);
	struct listed_socket socket = {
		.inode = said->idiag_inode,
		.is_stream = true,
		.state = said->idiag_state,
		.is_probing = said->idiag_timer == ZERO_WINDOW_TIMER,
		.unread = said->idiag_rqueue,
		.unsent = said->idiag_wqueue,
		.local = endpoint_of(said->idiag_family, said->id.idiag_src, said->id.idiag_sport),
		.remote = endpoint_of(said->idiag_family, said->id.idiag_dst, said->id.idiag_dport),
	};
	const struct endpoint ends[] = {socket.local, socket.remote};

	put(listing, BY_INODE, &socket.inode, sizeof socket.inode, &socket);
	if (socket.state == TCP_LISTEN)
		put(listing, BY_PORT, &socket.local.port, sizeof socket.local.port, &socket);
	else
		put(listing, BY_ENDS, ends, sizeof ends, &socket);
	return false;
}

static bool take_unix(void *listing, const struct nlmsghdr *answer)
{
	const struct unix_diag_msg *said = NLMSG_DATA(answer);
	struct listed_socket socket = {.inode = said->udiag_ino,
				       .is_unix = true,
				       .is_stream = said->udiag_type != SOCK_DGRAM,
				       .state = said->udiag_state};
	int left = (int)(NLMSG_PAYLOAD(answer, 0) - sizeof *said);

	for (const struct rtattr *attribute = (const void *)(said + 1); RTA_OK(attribute, left);
	     attribute = RTA_NEXT(attribute, left)) {
		const uint32_t *values = RTA_DATA(attribute);

		if (attribute->rta_type == UNIX_DIAG_PEER) {
			socket.peer = values[0];
		} else if (attribute->rta_type == UNIX_DIAG_RQLEN) {
			socket.unread = values[0];
			socket.unsent = values[1];
		}
		for (size_t i = 0; attribute->rta_type == UNIX_DIAG_ICONS &&
				   i < RTA_PAYLOAD(attribute) / sizeof *values;
		     i++)
			put(listing, BY_WAITING_CLIENT, &values[i], sizeof *values, &socket);
	}
	put(listing, BY_INODE, &socket.inode, sizeof socket.inode, &socket);
	return false;
}

static void list_sockets(pid_t tid, struct listing *listing)
{
	struct {
		struct nlmsghdr header;
		union {
			struct inet_diag_req_v2 inet;
			struct unix_diag_req local;
		};
	} request = {{sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP, 0, 0},
		     .inet = {AF_INET, IPPROTO_TCP, .idiag_states = ~(1U << TCP_TIME_WAIT)}};

	sock_diag_ask(tid, &request.header, take_tcp, listing);
	request.inet.sdiag_family = AF_INET6;
	sock_diag_ask(tid, &request.header, take_tcp, listing);
	request.local = (struct unix_diag_req){.sdiag_family = AF_UNIX,
					       .udiag_states = ~0U,
					       .udiag_show = UDIAG_SHOW_PEER | UDIAG_SHOW_RQLEN |
							     UDIAG_SHOW_ICONS};
	sock_diag_ask(tid, &request.header, take_unix, listing);
	put(listing, IS_LISTED, NULL, 0, &(struct listed_socket){0});
}

static const struct listed_socket *get(struct census *census, pid_t tid, enum key_kind kind,
				       const void *data, size_t length)
{
	struct stat namespace = {0};

	proc_stat(tid, "ns/net", &namespace);

	struct listing listing = {&census->sockets, namespace.st_ino};

	if (!map_get(listing.sockets, key_for(&listing, IS_LISTED, NULL, 0)))
		list_sockets(tid, &listing);
	return map_get(listing.sockets, key_for(&listing, kind, data, length));
}

const struct listed_socket *socket_table_find(struct census *census, pid_t tid, uint32_t inode)
{
	return inode ? get(census, tid, BY_INODE, &inode, sizeof inode) : NULL;
}

const struct listed_socket *socket_table_peer(struct census *census, pid_t tid,
					      const struct listed_socket *socket)
{
	struct endpoint ends[2];

	memcpy(&ends[0], &socket->remote, sizeof *ends);
	memcpy(&ends[1], &socket->local, sizeof *ends);
	return socket->is_unix ? socket_table_find(census, tid, socket->peer)
			       : get(census, tid, BY_ENDS, ends, sizeof ends);
}

const struct listed_socket *socket_table_listener(struct census *census, pid_t tid,
						  const struct listed_socket *socket)
{
	if (socket->is_unix)
		return get(census, tid, BY_WAITING_CLIENT, &socket->inode, sizeof socket->inode);

	const struct listed_socket *peer = socket_table_peer(census, tid, socket);

	return peer && !peer->inode && peer->state == TCP_ESTABLISHED
		       ? get(census, tid, BY_PORT, &socket->remote.port, sizeof socket->remote.port)
		       : NULL;
}
