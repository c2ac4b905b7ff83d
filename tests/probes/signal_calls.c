/* The calls that send, handle, mask and wait for signals. */
#include "value_loops.h"

#include <signal.h>
#include <stddef.h>

#define SET_SIZE 8
#define TIMESPEC_SIZE (2 * sizeof(long))
/* strace reads a set as large as libc's, and gives up where that is not mapped. */
#define ROOMY_ACTION sizeof(struct sigaction)

struct action {
	unsigned long handler, flags, restorer;
	uint32_t mask[2];
};

static void sending(void)
{
	for (IN_RANGE(signal, -1, 66))
		raw(SYS_kill, DIRTY(NO_SUCH_PID), DIRTY(signal));
	raw(SYS_kill, -NO_SUCH_PID, 0);
	raw(SYS_tkill, DIRTY(NO_SUCH_PID), DIRTY(SIGUSR1));
	raw(SYS_tgkill, DIRTY(NO_SUCH_PID), DIRTY(-2), DIRTY(SIGUSR1));
	for (EACH_BIT(flag, 32))
		raw(SYS_pidfd_send_signal, DIRTY(0), DIRTY(SIGUSR1), NULL, DIRTY(flag));
	for (EACH_POINTER(info, sizeof(siginfo_t))) {
		raw(SYS_rt_sigqueueinfo, DIRTY(NO_SUCH_PID), SIGUSR1, info);
		raw(SYS_rt_tgsigqueueinfo, NO_SUCH_PID, DIRTY(NO_SUCH_PID), SIGUSR1, info);
	}
}

static void handling(void)
{
	struct action *action = edge_alloc(ROOMY_ACTION);
	stack_t *stack = edge_alloc(sizeof *stack);

	raw(SYS_rt_sigaction, DIRTY(SIGUSR1), NULL, BAD_POINTER, SET_SIZE);
	raw(SYS_rt_sigaction, SIGUSR1, edge_alloc(sizeof *action - 1), NULL, SET_SIZE);
	raw(SYS_rt_sigaction, SIGUSR1, fill_pattern(action, offsetof(struct action, mask)), action,
	    SET_SIZE);
	for (EACH_BIT(flag, 8 * sizeof(long))) {
		action->flags = (unsigned long)flag;
		raw(SYS_rt_sigaction, SIGUSR1, action, NULL, SET_SIZE);
	}
	for (IN_RANGE(handler, -2, 2)) {
		*action = (struct action){(unsigned long)handler, SA_RESTART, 0, {2, 1}};
		raw(SYS_rt_sigaction, SIGUSR1, action, NULL, handler);
	}
	for (EACH_POINTER(any, sizeof *stack))
		raw(SYS_sigaltstack, any, any);
	for (EACH_BIT(flag, 32)) {
		stack->ss_flags = (int)flag;
		raw(SYS_sigaltstack, stack, NULL);
	}
}

static void masking(void)
{
	uint64_t *set = edge_alloc(2 * sizeof *set);

	for (IN_RANGE(how, -1, 3))
		raw(SYS_rt_sigprocmask, DIRTY(how), NULL, NULL, SET_SIZE);
	for (IN_RANGE(size, -1, 10)) {
		*set = 0x0000010300fffffe;
		raw(SYS_rt_sigprocmask, SIG_BLOCK, set, set, size);
		raw(SYS_rt_sigpending, set, size);
		raw(SYS_rt_sigsuspend, set, size);
		raw(SYS_signalfd, -1, set, size);
	}
	for (EACH_POINTER(any, SET_SIZE)) {
		raw(SYS_rt_sigprocmask, SIG_SETMASK, any, any, SET_SIZE);
		raw(SYS_rt_sigpending, any, SET_SIZE);
		raw(SYS_rt_sigsuspend, any, SET_SIZE);
		raw(SYS_signalfd4, DIRTY(0), any, SET_SIZE, 0);
	}
	for (EACH_BIT(flag, 32))
		raw(SYS_signalfd4, -1, NULL, SET_SIZE, DIRTY(flag));
}

static void waiting(void)
{
	uint64_t *set = EDGE(uint64_t, 1 << (SIGUSR1 - 1));
	siginfo_t *info = EDGE(siginfo_t, .si_signo = SIGUSR1);

	raw(SYS_pause);
	for (EACH_POINTER(timeout, TIMESPEC_SIZE)) {
		raw(SYS_rt_sigtimedwait, set, NULL, timeout, SET_SIZE);
		raw(SYS_rt_sigtimedwait, set, info, timeout, SET_SIZE);
	}
#ifdef __i386__
	for (EACH_POINTER(timeout, 16))
		raw(SYS_rt_sigtimedwait_time64, set, info, timeout, SET_SIZE);
#endif
}

static void old_calls(void)
{
#ifdef __i386__
	for (IN_RANGE(handler, -2, 2))
		raw(SYS_signal, SIGUSR1, handler);
	for (EACH_POINTER(action, 16))
		raw(SYS_sigaction, SIGUSR1, action, action);
	for (EACH_POINTER(set, 4)) {
		raw(SYS_sigprocmask, SIG_BLOCK, set, set);
		raw(SYS_sigpending, set);
	}
	for (IN_RANGE(count, 19, 23)) {
		raw(SYS_ssetmask, (1 << count) - 1);
		raw(SYS_sigsuspend, 1, 2, (1 << count) - 1);
	}
	raw(SYS_sgetmask);
#endif
}

/* Around the point where a set is shown by what it lacks. */
static void crowded_sets(void)
{
	for (IN_RANGE(count, 40, 44))
		raw(SYS_rt_sigprocmask, SIG_BLOCK, EDGE(uint64_t, (1ULL << count) - 1), NULL,
		    SET_SIZE);
}

int main(int argc, char **argv)
{
	REQUIRE_INJECTED(raw(SYS_rt_sigsuspend, NULL, 0));
	probe_begin();
	if (argc > 1 && strcmp(argv[1], "crowded") == 0) {
		crowded_sets();
	} else if (argc > 1) {
		raw(SYS_rt_sigaction, SIGUSR1, EDGE(struct action, .mask = {2}), NULL, SET_SIZE);
	} else {
		sending();
		handling();
		masking();
		waiting();
		old_calls();
	}
	probe_end();
	return 0;
}
