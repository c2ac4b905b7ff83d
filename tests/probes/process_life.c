/* Signals, children and sleeps for real, where the kernel fills in what is decoded. */
#include "probe.h"

#include <linux/filter.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <setjmp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static sigjmp_buf after_fault;

static void just_return(int signal)
{
	(void)signal;
}

static void leave_fault(int signal)
{
	siglongjmp(after_fault, signal);
}

static void handle(int signal, void (*handler)(int), int flags)
{
	struct sigaction action = {.sa_handler = handler, .sa_flags = flags};

	REQUIRE(sigaction(signal, &action, NULL) == 0);
}

static void change_mask(int how, int signal)
{
	uint64_t set = 1ULL << (signal - 1);

	REQUIRE(raw(SYS_rt_sigprocmask, how, edge_copy(&set, sizeof set), NULL, sizeof set) == 0);
}

/* On i386, SA_SIGINFO chooses between rt_sigreturn and sigreturn. */
static void returning_handlers(void)
{
	change_mask(SIG_BLOCK, SIGHUP);
	change_mask(SIG_BLOCK, 40);
	handle(SIGUSR1, just_return, 0);
	handle(SIGUSR2, just_return, SA_SIGINFO);
	raw(SYS_kill, getpid(), SIGUSR1);
	raw(SYS_tgkill, getpid(), getpid(), SIGUSR2);
	sigqueue(getpid(), SIGUSR2, (union sigval){.sival_ptr = (void *)42});
}

static void faults(void)
{
	handle(SIGSEGV, leave_fault, 0);
	handle(SIGILL, leave_fault, 0);
	if (!sigsetjmp(after_fault, 1))
		*(volatile char *)BAD_POINTER = 1;
	if (!sigsetjmp(after_fault, 1))
		__builtin_trap();
}

static void children(void)
{
	int *pidfd = EDGE(int, 0);
	struct clone_args *args = EDGE(struct clone_args, .flags = CLONE_PIDFD,
				       .pidfd = (uintptr_t)pidfd, .exit_signal = SIGCHLD);
	int *id = EDGE(int, 0);

	change_mask(SIG_BLOCK, SIGCHLD);
	long child = raw(SYS_clone, CLONE_PARENT_SETTID | SIGCHLD, NULL, id);
	if (!child)
		_exit(3);
	REQUIRE(raw(SYS_wait4, child, id, 0, NULL) == child);

	child = raw(SYS_clone3, args, sizeof *args);
	if (!child)
		_exit(pause());
	REQUIRE(child > 0);
	REQUIRE(raw(SYS_pidfd_send_signal, *pidfd, SIGKILL, NULL, 0) == 0);
	REQUIRE(raw(SYS_wait4, child, id, 0, NULL) == child);
}

static void refused_call(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getsid, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = {COUNT_OF(code), code};

	handle(SIGSYS, leave_fault, 0);
	REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
	if (!sigsetjmp(after_fault, 1))
		raw(SYS_getsid, 0);
}

int main(void)
{
	probe_begin();
	returning_handlers();
	faults();
	children();
#ifdef SYS_modify_ldt
	raw(SYS_modify_ldt, 1, NULL, 3);
#endif
	refused_call();
	probe_end();
	return 0;
}
