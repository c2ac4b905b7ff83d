/*
 * --sched: feeds each shown call's meter with the thread's switches and its schedstat. All of it
 * does nothing while tasks->scheduling is NULL.
 */
#ifndef UTRACE_TRACER_SCHEDULING_H
#define UTRACE_TRACER_SCHEDULING_H

#include "tracer/tasks.h"

/* Says what cannot be measured here. */
void scheduling_start(struct tasks *tasks);
/* After perf_watch_finish. */
void scheduling_finish(struct tasks *tasks);

/* At a shown call's entry stop, before its time begins. */
void scheduling_begin_call(struct tasks *tasks, struct task *task);
void scheduling_note_resume(struct task *task);
/* After perf_watch_catch_up. TASK may be NULL. */
void scheduling_note_stop(struct task *task, const struct stop *stop);
/* For a call that has its wall_ns. NULL if it has not returned, or was not measured. */
const struct call_schedule *scheduling_end_call(struct task *task);
void scheduling_forget(struct task *task);

#endif
