/*
 * Usage: ptrace_loop poll|block COMMAND...
 * Stops a command and its children at each syscall's entry and exit, asks what the call is, and
 * does nothing with the answer: the least that a tracer can cost. Polling spares the wake-ups, and
 * wins while a CPU is free.
 */
#include "probe.h"

#include <sched.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#define OPTIONS                                                                                    \
	(PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |    \
	 PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC)

int main(int argc, char **argv)
{
	REQUIRE(argc >= 3);
	int flags = __WALL | (strcmp(argv[1], "poll") == 0 ? WNOHANG : 0);
	pid_t command = fork();
	int status, result = EXIT_FAILURE;

	REQUIRE(command >= 0);
	if (command == 0) {
		REQUIRE(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0);
		REQUIRE(execvp(argv[2], argv + 2) == 0);
	}
	REQUIRE(waitpid(command, &status, 0) == command);
	ptrace(PTRACE_SETOPTIONS, command, NULL, OPTIONS);
	ptrace(PTRACE_SYSCALL, command, NULL, NULL);

	for (pid_t tid; (tid = waitpid(-1, &status, flags)) >= 0;) {
		if (!tid) {
			sched_yield();
		} else if (WIFSTOPPED(status)) {
			struct __ptrace_syscall_info info;
			long signal = WSTOPSIG(status);
			bool is_ours = (signal & ~0x80) == SIGTRAP || signal == SIGSTOP;

			ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof info, &info);
			ptrace(PTRACE_SYSCALL, tid, NULL, is_ours ? 0 : signal);
		} else if (tid == command && WIFEXITED(status)) {
			result = WEXITSTATUS(status);
		}
	}
	return result;
}
