/*
 * Stops a command at each syscall's entry and exit, asks what the call is, and does nothing with
 * the answer: the least that a tracer can cost. It polls, because a wake-up costs more.
 */
#include "probe.h"

#include <sched.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

static int next_status(pid_t pid)
{
	int status;
	pid_t changed;

	while ((changed = waitpid(pid, &status, WNOHANG)) == 0)
		sched_yield();
	REQUIRE(changed == pid);
	return status;
}

int main(int argc, char **argv)
{
	REQUIRE(argc >= 2);
	pid_t pid = fork();

	REQUIRE(pid >= 0);
	if (pid == 0) {
		REQUIRE(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0);
		REQUIRE(execvp(argv[1], argv + 1) == 0);
	}

	int status = next_status(pid);

	ptrace(PTRACE_SETOPTIONS, pid, NULL, PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL);
	while (WIFSTOPPED(status)) {
		struct __ptrace_syscall_info info;

		ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof info, &info);
		ptrace(PTRACE_SYSCALL, pid, NULL, NULL);
		status = next_status(pid);
	}
	return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}
