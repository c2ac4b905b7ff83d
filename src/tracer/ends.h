/* How a task, its program or our tracing of it ends. */
#pragma once

#include "tracer/stop.h"
#include "tracer/tasks.h"

/* Tells the sink that the task is no longer traced, whether or not we still follow it. */
void task_stop_showing(struct tasks *tasks, struct task *task);
void task_note_last_facts(const struct tasks *tasks, struct task *task);

/* These free the task. */
void task_forget(struct tasks *tasks, struct task *task);
void task_detach(struct tasks *tasks, struct task *task);
void task_handle_death(struct tasks *tasks, struct task *task, const struct stop *stop);
/* Its end is not waited for, and does not become ours. */
void task_kill(struct tasks *tasks, struct task *task);
/* See init_fault.h. */
void task_detach_to_die(struct tasks *tasks, struct task *task, const struct stop *stop);

/* Returns the task that now has the tid: a thread's execve ends its leader. */
struct task *task_handle_exec(struct tasks *tasks, struct task *task, const struct stop *stop);

/* A child of ours that was never traced has ended: one made with CLONE_PARENT, or an orphan. */
void say_stranger_has_ended(const struct tracer_options *options, pid_t pid);
