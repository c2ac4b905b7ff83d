/*
 * Making a ptraced thread wait for utrace, from a hook that cannot wait.
 *
 * Any signal stops such a thread before it runs more of its code, and utrace then discards it. But
 * utrace may be killed first, so the signal must be one that does no harm if it is delivered after
 * all. That rules out SIGSTOP.
 */
#pragma once

#include "bpf/programs/draft.h"

/* glibc lets no program block it, and its handler ignores what another thread has not sent. */
#define SIGSETXID 33
#define STOP_SIGNALS (0xfUL << 18)

#define HANDLER_OF(task, signal) ((uint64_t)(task)->sighand->action[(signal)-1].sa.sa_handler)

static __always_inline uint8_t harmless_signal(const struct task_struct *task)
{
	uint64_t allowed = ~task->blocked.sig[0];

	if (allowed & SIGNAL_BIT(SIGWINCH) && HANDLER_OF(task, SIGWINCH) <= SIG_IGN)
		return SIGWINCH;
	if (allowed & SIGNAL_BIT(SIGURG) && HANDLER_OF(task, SIGURG) <= SIG_IGN)
		return SIGURG;
	if (allowed & SIGNAL_BIT(SIGSETXID) && HANDLER_OF(task, SIGSETXID) >= SIG_IGN)
		return SIGSETXID;
	/* These only say that something may have changed, so handlers must expect them at any time.
	 */
	if (allowed & SIGNAL_BIT(SIGWINCH))
		return SIGWINCH;
	return allowed & SIGNAL_BIT(SIGCHLD) ? SIGCHLD : 0;
}

/*
 * SIGCONT stops a seized thread even if it is blocked. But it interrupts the other threads too, and
 * it cancels a signal that is about to stop the process.
 */
static __always_inline bool may_send_sigcont(const struct task_struct *task, int error)
{
	uint64_t pending = task->pending.signal.sig[0] | task->signal->shared_pending.signal.sig[0];

	return (task->signal->nr_threads == 1 || ring_fill() > FILL_TO_BRAKE_HARD) &&
	       !(pending & STOP_SIGNALS) && error != EINTR && error < ERESTARTSYS;
}

/* At the exit of a call, which has failed with ERROR or 0, and before the draft is sent. */
__noinline int brake_if_needed(struct task_state *state, int error)
{
	const struct task_struct *task = CURRENT_TASK;

	if (!state || !(state->needs_stop || state->is_spoiled || ring_fill() > FILL_TO_BRAKE))
		return 0;
	if (task->pending.signal.sig[0] & ~task->blocked.sig[0]) {
		state->head.flags |= RING_STOPS;
		return 0;
	}

	uint8_t signal = harmless_signal(task);

	if (!signal && may_send_sigcont(task, error))
		signal = SIGCONT;
	if (signal && bpf_send_signal_thread(signal) == 0) {
		state->head.flags |= RING_STOPS;
		state->head.brake_signal = signal;
	}
	return 0;
}
