/*
 * Who waits for whom.
 *
 * A thread that waits for a lock waits for the one thread that holds it. One that waits for
 * resources can be woken by any thread of any process that holds any of them. It is in a deadlock
 * if none of those can ever run.
 */
#pragma once

#include "report/hang/blocked_threads.h"

struct thread_run {
	struct blocked_thread **threads;
	size_t count;
};

struct blocked_process {
	pid_t pid;
	struct thread_run run;
	struct blocked_thread *leader; /* Or the first, if that has exited. */
	enum plight plight;            /* The least of its threads'. */
};

struct wait_graph {
	struct blocked_thread **threads; /* By process and tid, and NULL-terminated. */
	struct blocked_process *processes;
	size_t process_count;
	struct map by_pid;
};

/* Also sets the members of each thread that are marked for this. */
void wait_graph_build(struct wait_graph *graph, const struct blocked_threads *threads);
void wait_graph_release(struct wait_graph *graph);

/* NULL if it is none of the processes. */
struct blocked_process *wait_graph_holder(const struct wait_graph *graph,
					  const struct holder *holder);
/* Whether it waits for a lock that a thread holds, even if it is not known which. */
bool waits_for_holder(const struct blocked_thread *thread);

#define CYCLE_FOR_EACH(start, member)                                                              \
	for (const struct blocked_thread *(member) = (start); (member);                            \
	     (member) = (member)->next_in_cycle == (start) ? NULL : (member)->next_in_cycle)
