/* Tells what a futex call waits for: the header of locks/ that other folders include. */
#pragma once

#include "locks/futex_wait.h"
#include "locks/variables.h"

struct lock_finding {
	struct lock_wait wait;
	/* The holder that the lock names, if no such thread is left in the process. Else 0. */
	pid_t absent_holder;
};

struct locks;

/* UNWINDER must outlive the result, and be told of ended threads and of execve. */
struct locks *locks_new(struct unwinder *unwinder);
void locks_free(struct locks *locks);

/*
 * What WAITER, which must have its registers, waits for. The result lasts until the next one for
 * the same thread, or until that is forgotten. NULL if WAIT was presumed, and is none after all.
 * A lock whose kind is among UNNAMED_KINDS is spared the search for its name.
 *
 * Replaces the last result of unwinder_capture. Of the source's facts, it asks only FACT_OUR_PID.
 */
const struct lock_finding *locks_find(struct locks *locks, const struct waiter_view *waiter,
				      const struct futex_wait *wait, unsigned unnamed_kinds);

/* Reads ahead what the waits of THREAD's program will need. It needs no registers. */
void locks_prepare(struct locks *locks, const struct waiter_view *thread);

/* Thread TID has ended, been detached or called execve. */
void locks_forget(struct locks *locks, pid_t tid);
