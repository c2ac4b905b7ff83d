/* Who waits for whom. A thread waits for one other at most, so cycles never share a thread. */
#pragma once

#include "report/hang/blocked_threads.h"

/* Sets each thread's `awaited`, `absence` and `starts_cycle`. */
void wait_graph_link(const struct blocked_threads *threads);

/* Whether it waits for something that a thread holds, even if it is not known which. */
bool waits_for_holder(const struct blocked_thread *thread);

/* False if a time-out will break it. */
bool cycle_is_deadlock(const struct blocked_thread *start);

#define CYCLE_FOR_EACH(start, member)                                                              \
	for (const struct blocked_thread *(member) = (start); (member);                            \
	     (member) = (member)->awaited == (start) ? NULL : (member)->awaited)
