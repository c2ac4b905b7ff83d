/* Real calls, in which the kernel writes to what it was given. */
#include "probe.h"

#include <elf.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#define SYS_LSM_LIST_MODULES 461

/* CLONE_UNTRACED leaves the child to this probe. */
static void inspect_child(void)
{
	pid_t child = (pid_t)raw(SYS_clone, 0x800000 | SIGCHLD);
	struct iovec *buffer = EDGE(struct iovec, edge_alloc(1024), 1024);

	REQUIRE(child >= 0);
	if (!child) {
		REQUIRE(raw(SYS_ptrace, PTRACE_TRACEME) == 0);
		raw(SYS_kill, raw(SYS_getpid), SIGSTOP);
		_exit(0);
	}
	probe_note_pid(child);
	REQUIRE(waitpid(child, NULL, 0) == child);
	REQUIRE(raw(SYS_ptrace, PTRACE_GETREGSET, child, NT_PRSTATUS, buffer) == 0);
	buffer->iov_len = 1024;
	REQUIRE(raw(SYS_ptrace, PTRACE_SETREGSET, child, NT_PRSTATUS, buffer) == 0);
	REQUIRE(raw(SYS_ptrace, PTRACE_CONT, child, 0, SIGKILL) == 0);
	REQUIRE(waitpid(child, NULL, 0) == child);
}

int main(void)
{
	sigset_t child_signal;

	sigemptyset(&child_signal);
	sigaddset(&child_signal, SIGCHLD);
	REQUIRE(sigprocmask(SIG_BLOCK, &child_signal, NULL) == 0);

	probe_begin();
	raw(SYS_capget, edge_alloc(8), 0);
	raw(SYS_capget, edge_alloc(8), edge_alloc(24));
	raw(SYS_sched_setattr, 0, EDGE(uint32_t, 1), 0);
	raw(SYS_sched_getattr, 0, edge_alloc(64), 64, 0);
	raw(SYS_LSM_LIST_MODULES, 0, EDGE(uint32_t, 0), 0);
	raw(SYS_LSM_LIST_MODULES, edge_alloc(256), EDGE(uint32_t, 256), 0);
	inspect_child();
	probe_end();
	return 0;
}
