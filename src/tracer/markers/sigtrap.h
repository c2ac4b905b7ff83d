/*
 * Keeping SIGTRAP as the program has set it up.
 *
 * If a thread reaches a breakpoint while SIGTRAP is blocked or ignored, the kernel unblocks it and
 * makes its action the default before we hear of it. So both are tracked all along. The mask is put
 * back at once. The action is shared, and other threads would reset it again and again: ours is the
 * true one, and the kernel's is repaired when that matters.
 */
#pragma once

#include "tracer/stop.h"

struct signal_action {
	uint64_t handler, flags, restorer, mask;
};

/* Shared by the threads that share their handlers. */
struct trap_action {
	size_t users;
	bool known;
	bool is_given_up; /* One of them has left us: the kernel's is the true one again. */
	struct signal_action wanted;
	unsigned repair_count;
};

struct trap_state {
	struct trap_action *action;
	bool blocked;
	bool mask_is_stale; /* To be read at the next stop, before any code runs. */
	bool repair_is_due;
	/* Of a running rt_sigaction. */
	bool sets_action;
	struct signal_action next_action;
	struct trap_action before;
};

/* For a stopped thread of which nothing is known. SIBLING shares its handlers, or is NULL. */
struct trap_state trap_state_new(pid_t tid, const struct trap_state *sibling);
struct trap_state trap_state_inherit(const struct trap_state *parent, uint64_t clone_flags);
void trap_state_exec(struct trap_state *state);
void trap_state_release(struct trap_state *state);

void trap_read_mask(struct trap_state *state, pid_t tid);
/* At the two ends of an rt_sigaction for SIGTRAP. */
void trap_enter_sigaction(struct trap_state *state, pid_t tid, const struct call *call);
void trap_leave_sigaction(struct trap_state *state, const struct stop *stop,
			  const struct call *call);

/* Whether the action is one that a breakpoint could take away. */
bool trap_action_is_special(const struct trap_state *state);
bool trap_is_ignored(const struct trap_state *state);
/* Whether the kernel has raised the SIGTRAP of STOP, as for a breakpoint. */
bool trap_is_forced(const struct stop *stop);

bool trap_breakpoint_resets_action(const struct trap_state *state);
void trap_restore_mask(const struct trap_state *state, pid_t tid);
/* The program's own SIGTRAP is about to reach its handler. */
void trap_note_delivery(struct trap_state *state);

/*
 * These may make the thread run a call, and then return true: unless STOP is a signal's, an
 * interrupt must follow, for the kernel to restart a call that STOP has cut short.
 */
bool trap_learn_action(struct trap_state *state, const struct stop *stop, bool may_call);
bool trap_repair_action(struct trap_state *state, const struct stop *stop, bool keeps_signal);

/* Whether the thread has a SIGTRAP coming: other stops overtake it. */
bool trap_is_pending(pid_t tid);
