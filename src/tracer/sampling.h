/* Page faults and CPU samples, which never stop a thread. See doc/sampling.md. */
#ifndef UTRACE_TRACER_SAMPLING_H
#define UTRACE_TRACER_SAMPLING_H

#include "tracer/tasks.h"

/* Sets tasks->sampling if either is selected. Before the first task starts. */
void sampling_start(struct tasks *tasks);
/* After the sink is finished: its frames may be ours. */
void sampling_finish(struct tasks *tasks);

/* Adds the calls that must be seen to return: those that change mappings and tell no perf event. */
void sampling_add_calls(const struct tracer_options *options, struct syscall_set *calls);
bool sampling_needs_result(const struct tasks *tasks, const struct call *call);
/* For a task at STOP, where such a call has returned. */
void sampling_note_result(struct tasks *tasks, const struct task *task, const struct stop *stop);

#endif
