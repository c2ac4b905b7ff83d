/* Passes one descriptor of each kind that -yy knows to fchdir. */
#include "probe.h"

#include <fcntl.h>
#include <linux/netlink.h>
#include <netinet/in.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>

static int show(long fd)
{
	REQUIRE(fd >= 0);
	raw(SYS_fchdir, fd);
	return (int)fd;
}

static void show_pair(int type, const void *address, socklen_t size)
{
	int family = ((const struct sockaddr *)address)->sa_family;
	int server = show(socket(family, type, 0));
	int client = socket(family, type, 0);
	struct sockaddr_storage bound;
	socklen_t bound_size = sizeof bound;

	REQUIRE(bind(server, address, size) == 0);
	REQUIRE(type == SOCK_DGRAM || listen(server, 1) == 0);
	REQUIRE(getsockname(server, (struct sockaddr *)&bound, &bound_size) == 0);
	REQUIRE(connect(client, (struct sockaddr *)&bound, bound_size) == 0);
	if (type != SOCK_DGRAM)
		show(accept(server, NULL, NULL));
	show(server);
	show(client);
}

static void show_sockets(void)
{
	struct sockaddr_in ipv4 = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
	struct sockaddr_in6 ipv6 = {.sin6_family = AF_INET6, .sin6_addr = in6addr_loopback};
	struct sockaddr_un named = {AF_UNIX, "so>ck\"et"};
	struct sockaddr_un abstract = {AF_UNIX, "\0utrace\1test"};
	int route = show(socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE));

	show_pair(SOCK_STREAM, &ipv4, sizeof ipv4);
	show_pair(SOCK_DGRAM, &ipv4, sizeof ipv4);
	show_pair(SOCK_STREAM, &ipv6, sizeof ipv6);
	show_pair(SOCK_STREAM, &named, sizeof named);
	show_pair(SOCK_DGRAM, &abstract, 14);
	REQUIRE(bind(route, (void *)&(struct sockaddr_nl){AF_NETLINK},
		     sizeof(struct sockaddr_nl)) == 0);
	show(route);
}

int main(void)
{
	sigset_t signals;
	int ends[2];

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGUSR1);
	REQUIRE(pipe(ends) == 0);

	probe_begin();
	show_sockets();
	show(open("/dev/null", O_RDONLY));
	show(open("/dev/ptmx", O_RDONLY | O_NOCTTY));
	show(eventfd(300, EFD_SEMAPHORE));
	show(raw(SYS_pidfd_open, getpid()));
	show(signalfd(-1, &signals, 0));
	show(ends[0]);
	show(epoll_create1(0));
	show(memfd_create("a<b", 0));
	raw(SYS_kcmp, getpid(), getpid(), 0, ends[0], ends[1]);
	raw(SYS_kcmp, getpid(), getpid(), 7, ends[0], (&(int[3]){ends[1], ends[0], 1}));
	raw(SYS_pidfd_getfd, raw(SYS_pidfd_open, getpid()), ends[0], 1);
	probe_end();
	return 0;
}
