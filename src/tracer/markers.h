/*
 * SDT markers: the supervisor's hooks. All but markers_begin need tasks->markers.
 *
 * A marker is a nop, which becomes a breakpoint. Any task that runs that code without a tracer dies
 * of SIGTRAP. So all tasks that share patched memory are followed, hidden if need be, and memory is
 * restored before a task is let go. doc/markers.md has the whole picture.
 */
#ifndef UTRACE_TRACER_MARKERS_H
#define UTRACE_TRACER_MARKERS_H

#include "tracer/tasks.h"

/* Does nothing if no marker was asked for. */
void markers_begin(struct tasks *tasks);
/* Every thread of the processes that -p names is ours, and has stopped. */
void markers_attached(struct tasks *tasks);
/* Restores all memory, for good. */
void markers_unpatch_all(struct tasks *tasks);
/* Tracing is over, though hidden tasks may still be followed. */
void markers_conclude(struct tasks *tasks);
void markers_release(struct tasks *tasks);

/* Returns true if CHILD was held for this, and may go on. */
bool markers_inherit(struct tasks *tasks, struct task *parent, struct task *child);
void markers_forget(struct task *task);

/* Before and after the supervisor's own handling. The first returns true for a marker's stop. */
bool markers_take_stop(struct tasks *tasks, struct task *task, const struct stop *stop);
void markers_follow_stop(struct tasks *tasks, struct task *task, const struct stop *stop);

/*
 * Before a task is resumed, detached or handed over, at STOP or after a hold. Returns false if it
 * must stay ours for now.
 */
bool markers_prepare(struct tasks *tasks, struct task *task, const struct stop *stop);
void markers_after_resume(struct task *task);

#endif
