#include "symbols/side_process.h"

#include "proc/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define SOCKET_FD 3

/* Whoever reads our output must see its end when we exit. */
static void keep_only(int socket)
{
	dup2(socket, SOCKET_FD);
	close_all_but(SOCKET_FD);
	for (int fd = 0; fd < SOCKET_FD; fd++) {
		close(fd);
		open("/dev/null", O_RDWR);
	}
}

static void reset_signals(void)
{
	sigset_t none;

	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

int side_process_start(int type, void (*serve)(int fd))
{
	int ends[2];

	if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;

	pid_t middle = fork();
	if (middle == 0) {
		if (fork() == 0) {
			setsid();
			prctl(PR_SET_DUMPABLE, 0);
			keep_only(ends[1]);
			reset_signals();
			serve(SOCKET_FD);
		}
		_exit(0);
	}
	close(ends[1]);
	if (middle < 0) {
		close(ends[0]);
		return -1;
	}
	while (waitpid(middle, NULL, 0) < 0 && errno == EINTR)
		continue;
	return ends[0];
}
