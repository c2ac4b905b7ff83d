/* Leaves descriptors open in many ways. Each file is named for the function that opens it. */
#include "probe.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define OPENER(name, flags)                                                                        \
	static __attribute__((noinline)) int name(void)                                            \
	{                                                                                          \
		int fd = open(#name, O_CREAT | O_RDONLY | (flags), 0600);                          \
                                                                                                   \
		REQUIRE(fd >= 0);                                                                  \
		return fd;                                                                         \
	}

OPENER(tidy, 0)
OPENER(thrice, 0)
OPENER(duplicated, 0)
OPENER(inherited, 0)
OPENER(closed_by_exec, O_CLOEXEC)
OPENER(marked_later, 0)
OPENER(sent, 0)
OPENER(in_range, 0)

static void *close_in_thread(void *fd)
{
	close(*(int *)fd);
	return NULL;
}

static void pass(int socket, int fd)
{
	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(sizeof fd)];
	} control = {.header = {CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS}};
	struct msghdr message = {.msg_iov = &(struct iovec){(char[]){0}, 1},
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = sizeof control};

	memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
	REQUIRE((fd < 0 ? recvmsg(socket, &message, 0) : sendmsg(socket, &message, 0)) == 1);
}

static void start_receiver(void)
{
	int ends[2], fds[] = {inherited(), closed_by_exec(), marked_later()};

	fcntl(fds[2], F_SETFD, FD_CLOEXEC);
	REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
	if (fork() == 0) {
		pass(ends[1], -1);
		execl("/bin/true", "true", NULL);
	}
	for (size_t i = 0; i < COUNT_OF(fds); i++)
		close(fds[i]);

	int fd = sent();
	pass(ends[0], fd);
	close(fd);
	close(ends[0]);
	close(ends[1]);
	wait(NULL);
}

int main(void)
{
	pthread_t thread;

	start_receiver();

	int fd = tidy();
	REQUIRE(pthread_create(&thread, NULL, close_in_thread, &fd) == 0);
	pthread_join(thread, NULL);
	for (volatile int i = 0; i < 3; i++)
		thrice();
	fd = duplicated();
	REQUIRE(dup2(fd, 50) == 50 && fcntl(fd, F_DUPFD, 60) == 60 && close(fd) == 0);
	fd = in_range();
	REQUIRE(raw(SYS_close_range, fd, 40, 0) == 0);
	return 0;
}
