/*
 * Keeping the seccomp filter invisible. A filter is inherited and cannot be removed, so a few
 * things that a program may do need our help:
 *
 * - A filter of its own can outrank ours and hide calls: that task then stops on every call.
 * - A CLONE_UNTRACED child would have no tracer: the flag is masked, and the child is hidden.
 * - A debugger cannot attach to a hidden task: that task is handed over (handover.h).
 * - The kernel refuses strict mode: we enforce it ourselves (strict_mode.h).
 * - A hidden child's setuid program gains nothing. Only --seccomp-bpf gets there, and is told.
 *
 * Markers also need a tracer for every task that shares their memory, so the second and the third
 * hold for them too.
 */
#ifndef UTRACE_TRACER_GUARD_H
#define UTRACE_TRACER_GUARD_H

#include "tracer/tasks.h"

/* May hold TASK, or plan its handover. */
void guard_entry(struct tasks *tasks, struct task *task);
/* The call has made its child, has returned or never will. */
void guard_call_ended(struct tasks *tasks, struct task *task);
void guard_exec(struct tasks *tasks, const struct task *task);

/* PARENT is NULL as long as it is not known. */
void guard_inherit(const struct tasks *tasks, struct task *child, const struct task *parent);
void guard_first_stop(struct task *child);

/* Says, once in a run, that the filter gets in the way of WHAT. */
void guard_warn(struct tasks *tasks, pid_t tid, const char *what);

#endif
