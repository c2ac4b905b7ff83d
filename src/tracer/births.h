/* New threads and children: whether they are shown, and what they inherit. Nothing is resumed. */
#pragma once

#include "tracer/tasks.h"

/* PARENT has made TID. Returns the child if it was held for this news, or else NULL. */
struct task *task_add_reported(struct tasks *tasks, struct task *parent, pid_t tid);
/* A child can stop before its parent reports it, and the parent may be killed and never do so. */
struct task *task_add_unreported(struct tasks *tasks, pid_t tid);
/* At its first stop, be it born or seized. */
void task_start(struct tasks *tasks, struct task *task);
