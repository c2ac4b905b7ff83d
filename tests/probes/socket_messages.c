/* Messages and control messages: made-up ones for injection, or real ones on a socket pair. */
#include "probe.h"

#include <linux/netlink.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#define NO_SOCKET (-1)
#define CONTROL_ROOM 1024

static struct msghdr *header;
static struct cmsghdr *control;

static void send_control(int level, int type, size_t length, size_t total)
{
	*control = (struct cmsghdr){length, level, type};
	*header = (struct msghdr){.msg_control = control, .msg_controllen = total};
	raw(SYS_sendmsg, NO_SOCKET, header, 0);
}

static void control_messages(void)
{
	static const int kinds[][2] = {
		{0, 1},  {0, 2},  {0, 3},  {0, 6},  {0, 7}, {0, 8},   {0, 11}, {0, 20},
		{0, 23}, {0, 52}, {1, 1},  {1, 2},  {1, 3}, {1, 4},   {1, 29}, {1, 35},
		{1, 37}, {1, 63}, {1, 64}, {1, 65}, {6, 1}, {-1, -1},
	};
	static const size_t sizes[] = {0, 1, 4, 7, 8, 12, 16, 24, 31, 32, 48, 200};

	for (int type = 0; type < 90; type++) {
		send_control(SOL_SOCKET, type, CMSG_LEN(0), CMSG_LEN(0));
		send_control(SOL_IP, type, CMSG_LEN(0), CMSG_LEN(0));
	}
	fill_pattern(control, CONTROL_ROOM);
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		for (size_t j = 0; j < COUNT_OF(sizes); j++)
			send_control(kinds[i][0], kinds[i][1], CMSG_LEN(sizes[j]),
				     CMSG_LEN(sizes[j]));
	for (size_t i = 0; i < CONTROL_ROOM / sizeof *control; i++)
		control[i] = (struct cmsghdr){sizeof *control, SOL_SOCKET, SCM_RIGHTS};
	for (size_t length = 0; length < 26; length += 3)
		for (size_t total = 1; total < 50; total += 5)
			send_control(SOL_SOCKET, SCM_RIGHTS, length, total);
	send_control(SOL_SOCKET, SCM_RIGHTS, sizeof *control, 40 * sizeof *control);
	send_control(SOL_SOCKET, SCM_RIGHTS, sizeof *control, CONTROL_ROOM + 1);
}

static struct iovec *two_buffers(void)
{
	struct iovec buffers[] = {{edge_copy("abc", 3), 3}, {edge_copy("defghijk", 8), 8}};

	return edge_copy(buffers, sizeof buffers);
}

static void receive_many(int fd, struct mmsghdr *messages, unsigned count)
{
	raw(SYS_recvmmsg, fd, messages, count, MSG_DONTWAIT, NULL);
}

static void made_up_messages(void)
{
	struct msghdr whole = {EDGE(struct sockaddr_in, AF_INET), 16, two_buffers(), 2,
			       .msg_flags = 1};
	struct mmsghdr pair[] = {{whole, 2}, {whole, 5}};
	struct mmsghdr *messages = edge_copy(pair, sizeof pair);
	struct msghdr *headers[] = {
		edge_copy(&whole, sizeof whole),
		EDGE(struct msghdr, BAD_POINTER, -1, BAD_POINTER, 1, NULL, 100),
		EDGE(struct msghdr, EDGE(struct sockaddr_nl, AF_NETLINK), 12, two_buffers(), 3),
		edge_alloc(sizeof whole - 1),
		NULL,
	};

	for (size_t i = 0; i < COUNT_OF(headers); i++) {
		raw(SYS_sendmsg, NO_SOCKET, headers[i], MSG_NOSIGNAL);
		raw(SYS_recvmsg, NO_SOCKET, headers[i], DIRTY(MSG_PEEK));
	}
	for (unsigned count = 0; count < 4; count++) {
		raw(SYS_sendmmsg, NO_SOCKET, messages, DIRTY(count), 0);
		receive_many(NO_SOCKET, messages, count);
	}
	receive_many(NO_SOCKET, messages + 1, 2);
	raw(SYS_sendmmsg, NO_SOCKET, edge_alloc(7 * sizeof *messages), 7, 0);
	raw(SYS_sendmmsg, NO_SOCKET, NULL, 1, 0);
	raw(SYS_recvmmsg, NO_SOCKET, messages, 2, 0, EDGE(struct timespec, 1, 2));
	raw(SYS_recvmmsg, NO_SOCKET, NULL, 2, 0, BAD_POINTER);
#ifdef SYS_recvmmsg_time64
	raw(SYS_recvmmsg_time64, NO_SOCKET, messages, 2, 0,
	    edge_copy((int64_t[]){1LL << 40, 2}, 16));
#endif
}

/* The kernel shortens msg_namelen and fills in the control messages. */
static void real_messages(void)
{
	struct msghdr room = {edge_alloc(110), 110, two_buffers(), 2, control, 64};
	struct mmsghdr pair[] = {{room}, {room}};
	struct mmsghdr *messages = edge_copy(pair, sizeof pair);
	int *fds = edge_alloc(2 * sizeof *fds);

	REQUIRE(raw(SYS_socketpair, AF_UNIX, SOCK_DGRAM, 0, fds) == 0);
	*control = (struct cmsghdr){CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
	*header = (struct msghdr){NULL, 0, two_buffers(), 2, control, CMSG_SPACE(sizeof(int))};
	raw(SYS_sendmsg, fds[0], header, 0);
	raw(SYS_recvmsg, fds[1], &messages[0].msg_hdr, 0);
	raw(SYS_sendto, fds[0], edge_copy("hello", 5), 5);
	messages[0].msg_hdr = room;
	receive_many(fds[1], messages, 2);
	receive_many(fds[1], messages, 2);
	raw(SYS_getsockname, fds[0], room.msg_name, EDGE(int, 110));
	raw(SYS_getsockopt, fds[0], SOL_SOCKET, SO_TYPE, room.msg_name, EDGE(int, 110));
	raw(SYS_getsockopt, fds[0], SOL_SOCKET, SO_LINGER, room.msg_name, EDGE(int, 6));
	raw(SYS_getsockopt, fds[0], SOL_SOCKET, SO_GET_FILTER, room.msg_name, EDGE(int, 6));
}

/* Those that strace 6.1, which knows the layouts of i386, has in common with 7.2. */
static void older_control_messages(void)
{
	static const int types[] = {SCM_RIGHTS, SCM_CREDENTIALS, 29, 35, 37, 63, 64, 65};

	fill_pattern(control, CONTROL_ROOM);
	for (size_t i = 0; i < COUNT_OF(types); i++)
		send_control(SOL_SOCKET, types[i], CMSG_LEN(48), CMSG_LEN(48) + 4);
	send_control(SOL_IP, IP_PKTINFO, CMSG_LEN(12), CMSG_LEN(12));
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	header = edge_alloc(sizeof *header);
	control = edge_alloc(CONTROL_ROOM);
	probe_begin();
	if (strcmp(argv[1], "headers") == 0) {
		made_up_messages();
		older_control_messages();
	} else if (strcmp(argv[1], "controls") == 0) {
		control_messages();
	} else if (strcmp(argv[1], "real") == 0) {
		real_messages();
	} else {
		/* Aligning this length wraps around to 0. */
		send_control(SOL_SOCKET, SCM_RIGHTS, -1, sizeof *control);
	}
	probe_end();
	return 0;
}
