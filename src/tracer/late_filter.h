/*
 * The filter for a run without -f.
 *
 * Whatever a filtered thread starts inherits the filter, and must then be followed. So it is only
 * for a program that can start no process (abilities.h), and only for the thread that is shown.
 * That thread loads it once it has made enough unselected calls to pay for it. The threads that it
 * has started by then are never traced.
 */
#ifndef UTRACE_TRACER_LATE_FILTER_H
#define UTRACE_TRACER_LATE_FILTER_H

#include "tracer/tasks.h"

/* Call at the start, and when a thread has been made: more are likely to follow. */
void late_filter_put_off(struct tasks *tasks);

/* At the exit stop of a call, while tasks->late_filter_due is set. */
void late_filter_consider(struct tasks *tasks, struct task *task, const struct stop *stop);

#endif
