/* Carrying out -e inject= on a task's running call. */
#pragma once

#include "tracer/tasks.h"

/* Both come before the call is decoded, so that the trace shows what the program gets. */
void tamper_with_entry(struct tasks *tasks, struct task *task);
void tamper_with_exit(struct tasks *tasks, struct task *task);

/* Whether the call does not run, and still needs its result from us. */
static inline bool tamper_skips_call(const struct task *task)
{
	return task->tamper_rule && task->tamper_rule->sets_result;
}
