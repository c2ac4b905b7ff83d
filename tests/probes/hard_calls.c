/* The calls that between them use each part of the decoder. The argument names a group. */
#include "probe.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <linux/sched.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>

#ifdef __x86_64__
#define SYS_whole_mmap SYS_mmap
#else
#define SYS_whole_mmap SYS_mmap2
#endif

#define ADDRESS(pointer) ((uintptr_t)(pointer))

static int bound_socket(const void *address, socklen_t length)
{
	int fd = socket(*(const sa_family_t *)address, SOCK_DGRAM, 0);

	REQUIRE(fd >= 0 && (!length || bind(fd, address, length) == 0));
	return fd;
}

static void socket_names(void)
{
	static const int rooms[] = {128, 28, 24, 16, 8, 4, 2, 1, 0, -1};
	int fds[] = {
		bound_socket(&(struct sockaddr_un){AF_UNIX, "socket"}, sizeof(struct sockaddr_un)),
		bound_socket(&(struct sockaddr_un){AF_UNIX}, 0),
		bound_socket(&(struct sockaddr_in){AF_INET}, 0),
		socket(AF_INET6, SOCK_DGRAM, 0),
		-1,
	};
	char *address = edge_alloc(128);
	int *length = edge_alloc(sizeof *length);

	unlink("socket");
	for (size_t i = 0; i < COUNT_OF(fds); i++) {
		for (size_t j = 0; j < COUNT_OF(rooms); j++) {
			*length = rooms[j];
			raw(SYS_getsockname, fds[i], address, length);
		}
	}
	*length = 128;
	raw(SYS_getsockname, fds[0], NULL, length);
	raw(SYS_getsockname, fds[0], BAD_POINTER, length);
	raw(SYS_getsockname, fds[0], address, NULL);
	raw(SYS_getsockname, fds[0], address, BAD_POINTER);
}

static void ignore(int signal)
{
	(void)signal;
}

static void sleeps(void)
{
	struct timespec *left = edge_alloc(sizeof *left);

	raw(SYS_nanosleep, EDGE(struct timespec, 0, 1), left);
	raw(SYS_nanosleep, EDGE(struct timespec, -1, -1), left);
	raw(SYS_nanosleep, NULL, NULL);
}

static void futexes(void)
{
	static const int options[] = {
		0, FUTEX_PRIVATE_FLAG, FUTEX_CLOCK_REALTIME, 0x180, 0x200, 0x280, 0x600, 0x680};
	struct timespec *timeout = EDGE(struct timespec, 1, 2);

	for (size_t i = 0; i < COUNT_OF(options); i++)
		for (int command = 0; command < 16; command++)
			raw(SYS_futex, NULL, DIRTY(command | options[i]), DIRTY(-2), timeout,
			    BAD_POINTER, DIRTY(i ? i - 1 : -1));
	for (unsigned code = 0; code < 16; code++)
		raw(SYS_futex, NULL, FUTEX_WAKE_OP, 1, 2, NULL, code * 0x11001001U);
}

static void send_descriptors(int socket_fd, int count)
{
	static char control[CMSG_SPACE(8 * sizeof(int))];
	struct iovec text = {"hello, world", 12};
	struct msghdr message = {.msg_iov = &text, .msg_iovlen = 1, .msg_control = control};

	message.msg_controllen = count ? CMSG_SPACE(count * sizeof(int)) : 0;
	*(struct cmsghdr *)control =
		(struct cmsghdr){CMSG_LEN(count * sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
	REQUIRE(sendmsg(socket_fd, &message, 0) == 12);
}

static void messages(void)
{
	static const size_t control_rooms[] = {64, 20, 8, 0};
	struct iovec buffers[] = {{edge_alloc(7), 7}, {edge_alloc(7), 7}, {edge_alloc(7), 7}};
	const struct msghdr blank = {edge_alloc(110), 110, edge_copy(buffers, sizeof buffers), 3,
				     edge_alloc(64)};
	struct msghdr *message = edge_alloc(sizeof *message);
	int pair[2];

	REQUIRE(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0);
	for (size_t i = 0; i < COUNT_OF(control_rooms); i++) {
		for (int count = 0; count < 8; count += 3) {
			send_descriptors(pair[0], count);
			*message = blank;
			message->msg_controllen = control_rooms[i];
			raw(SYS_recvmsg, pair[1], message, MSG_CMSG_CLOEXEC);
		}
	}
	*message = blank;
	raw(SYS_recvmsg, pair[1], message, MSG_DONTWAIT);
	raw(SYS_recvmsg, -1, NULL, -1);
	raw(SYS_recvmsg, -1, BAD_POINTER, 0x100000);
}

/* Every call here but the last is refused, for its size or for its exit signal. */
static void clones(void)
{
	static const int sizes[] = {0, 63, 64, 72, 80, 88, 100, 128, 129};
	static const int tid_counts[] = {0, 1, 3, 32, 33};
	struct clone_args *args = memset(edge_alloc(128), 0xff, 128);
	int *ids = edge_copy((int[]){7, 8}, 2 * sizeof(int));

	for (size_t i = 0; i < COUNT_OF(sizes); i++)
		raw(SYS_clone3, args, sizes[i]);
	memset(args, 0, 128);
	for (size_t i = 0; i < COUNT_OF(tid_counts); i++) {
		*args = (struct clone_args){.exit_signal = 999, .set_tid = ADDRESS(ids)};
		args->set_tid_size = tid_counts[i];
		raw(SYS_clone3, args, 128);
	}
	for (int bit = 0; bit < 64; bit++) {
		*args = (struct clone_args){.flags = 1ULL << bit, .exit_signal = 999};
		raw(SYS_clone3, args, sizeof *args);
	}

	*args = (struct clone_args){.flags = CLONE_PIDFD | CLONE_PARENT_SETTID,
				    .pidfd = ADDRESS(&ids[0]),
				    .parent_tid = ADDRESS(&ids[1])};
	if (raw(SYS_clone3, args, sizeof *args) == 0)
		_exit(0);
	REQUIRE(waitpid(-1, NULL, __WALL) > 0);
}

static void statuses(void)
{
	char *status = edge_alloc(256);
	char *device = edge_string("/dev/null");
	char *missing = edge_string("missing");

#ifdef __x86_64__
	raw(SYS_newfstatat, AT_FDCWD, device, status, 0);
	raw(SYS_newfstatat, AT_FDCWD, edge_string("/bin/sh"), status, AT_NO_AUTOMOUNT);
	raw(SYS_newfstatat, DIRTY(AT_FDCWD), missing, status, -1);
	raw(SYS_newfstatat, -1, device, BAD_POINTER, 1);
#else
	raw(SYS_stat64, device, status);
	raw(SYS_stat64, missing, status);
#endif
}

static void files(void)
{
	static const char bytes[] = "a\0001\0018\377\t\"\\<>\177 \a and enough to pass the limit";
	char *name = edge_string("a<b>\"\n\3771");
	char *empty = edge_string("");
	char *buffer = edge_copy(bytes, sizeof bytes);
	long fd = raw(SYS_openat, AT_FDCWD, name, O_RDWR | O_CREAT, 0640);

	for (size_t length = 0; length <= sizeof bytes; length += 11)
		raw(SYS_write, fd, buffer, length);
	REQUIRE(lseek(fd, 0, SEEK_SET) == 0 && unlink(name) == 0);
	raw(SYS_read, fd, buffer, 32);
	raw(SYS_read, fd, buffer, 33);
	raw(SYS_read, -1, buffer, -1);
	raw(SYS_close, DIRTY(fd));
	raw(SYS_openat, -1, empty, -1, -1);
	for (int bit = 0; bit < 32; bit++)
		raw(SYS_openat, -1, empty, 1U << bit, bit);
}

/* A length of zero makes the kernel refuse each of these. */
static void mappings(void)
{
	for (int bit = 0; bit < 32; bit++)
		raw(SYS_whole_mmap, bit, 0, 1U << bit, 1U << bit, -1, bit);
	raw(SYS_whole_mmap, NULL, 0, 0, 0, -1, 0);
	raw(SYS_whole_mmap, NULL, 0, -1, ~0U, -1, -1);
}

static void programs(void)
{
	char *empty = edge_string("");
	char *word = edge_string("argument");
	char **list = edge_alloc(35 * sizeof *list);

	for (int i = 0; i < 34; i++)
		list[i] = i == 33 ? BAD_POINTER : word;
	raw(SYS_execve, empty, list, list + 33);
	raw(SYS_execve, empty, list + 2, list + 34);
	raw(SYS_execve, empty, NULL, NULL);
	raw(SYS_execve, empty, BAD_POINTER, BAD_POINTER);
	list[34] = word;
	raw(SYS_execve, empty, list + 32, list + 32);
}

static void leave(int signal)
{
	raw(SYS_exit_group, DIRTY(signal - SIGSEGV));
}

static void signals(void)
{
	signal(SIGUSR1, ignore);
	signal(SIGSEGV, leave);
	kill(getpid(), SIGUSR1);
	raise(SIGUSR1);
	sigqueue(getpid(), SIGUSR1, (union sigval){.sival_ptr = BAD_POINTER});
	*(volatile char *)BAD_POINTER = 0;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} groups[] = {
		{"getsockname", socket_names},
		{"nanosleep", sleeps},
		{"futex", futexes},
		{"recvmsg", messages},
		{"clone3", clones},
		{"stat", statuses},
		{"files", files},
		{"mmap", mappings},
		{"execve", programs},
		{"signals", signals},
	};

	REQUIRE(argc == 2);
	probe_begin();
	for (size_t i = 0; i < COUNT_OF(groups); i++)
		if (strcmp(argv[1], groups[i].name) == 0)
			groups[i].run();
	probe_end();
	return 0;
}
