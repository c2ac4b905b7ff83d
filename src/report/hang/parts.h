/* The parts of the report of --hang, in their order. */
#pragma once

#include "report/hang/wait_graph.h"

struct hang_page {
	struct fields out;
	struct output *output;
	struct stack_lines stack_lines;
	const struct blocked_threads *threads;
	struct wait_graph graph;
};

/* verdict.c. Returns whether there is a deadlock. */
bool hang_write_verdict(const struct hang_page *page);

/* waits.c */
void hang_write_waits(const struct hang_page *page);
void hang_write_waits_of(const struct hang_page *page, const struct blocked_thread *waiter);
void describe_holder(struct fields out, const struct holder *holder);

/* processes.c */
void hang_write_process(struct hang_page *page, const struct blocked_process *process);
/* For text only: the name that its language has for it, or else the kernel's. */
void describe_thread_name(struct fields out, const struct blocked_thread *thread);
