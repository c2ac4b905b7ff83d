/* Turns the tid in a lock into ours, if it really is a thread that can hold that lock. */
#pragma once

#include "base/map.h"
#include "event/source.h"

#include <sys/types.h>

/* All zero to begin with. */
struct holders {
	struct map by_tid;
	struct map by_own_id; /* By process, and the tid that the process sees. */
};

/* The thread that WAITER, whose source this is, knows as ID. 0 if its process has none. */
pid_t holders_find(struct holders *holders, pid_t waiter, struct source *source, pid_t id);

/* The tid by which the process knows WAITER, or 0. */
pid_t holders_own_id(struct holders *holders, pid_t waiter);

/* ID, if the waiter's tids are ours, and else 0. */
pid_t holders_untranslated(struct holders *holders, pid_t waiter, pid_t id);

void holders_forget(struct holders *holders, pid_t tid);
void holders_release(struct holders *holders);
