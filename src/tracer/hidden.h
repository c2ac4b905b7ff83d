/*
 * Tasks that are followed without being shown, because they are under the seccomp filter or share
 * memory with markers. Each needs a tracer, and none may notice that it has one:
 *
 * - A CLONE_UNTRACED child would have no tracer. So the flag is masked, and the child is hidden.
 * - A debugger cannot attach to a hidden task. So the debugger is held until we have let go of it.
 */
#pragma once

#include "tracer/tasks.h"

/* May hold TASK, or plan its handover. */
void hidden_note_entry(struct tasks *tasks, struct task *task);
/* The call has made its child, has returned or never will. */
void hidden_note_call_end(struct tasks *tasks, struct task *task);

/* PARENT is NULL as long as it is not known. */
void hidden_inherit(struct task *child, const struct task *parent);
void hidden_note_first_stop(struct task *child);
