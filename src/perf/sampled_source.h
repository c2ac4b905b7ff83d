/* The source for a page fault or a sample: the thread has run on, and a copy is all there is. */
#pragma once

#include "perf/process_watch.h"

/* It knows no facts. Of the process's memory it reads only code and files that are still there. */
struct sampled_source {
	struct source source;
	struct unwinder *unwinder;
	struct watched_process *process;
	struct unwind_registers registers;
	struct bytes copy; /* Of the stack, from the stack pointer up. */

	bool wanted_more_stack;
	struct stack stack;
};

/* The process's history must be at the moment of the copy. Set the registers afterwards. */
void sampled_source_init(struct sampled_source *sampled, struct unwinder *unwinder,
			 struct watched_process *process, struct bytes copy);
