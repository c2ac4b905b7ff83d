/* The parts of the report of --hang. */
#pragma once

#include "report/hang/blocked_threads.h"

struct thread_run {
	struct blocked_thread **threads;
	size_t count;
};

/* All the threads of one process. Its groups follow. */
void hang_print_process(struct fields out, struct thread_run process);
/* Threads with the same stack. */
void hang_print_group(struct fields out, struct thread_run group, struct stack_lines *lines);
void hang_print_wait(struct fields out, const struct blocked_thread *waiter);
void hang_print_cycle(struct fields out, const struct blocked_thread *start);
