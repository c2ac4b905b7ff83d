/*
 * Letting go of a filtered task, so that a debugger can have it.
 *
 * The task is made to load a second filter, which sends the same calls to a listener instead of a
 * tracer, and a small process answers "continue" for as long as that filter is in use. This is
 * not the normal way because it lets a signal interrupt calls that otherwise never fail.
 */
#pragma once

#include "tracer/tasks.h"

bool handover_is_possible_at(const struct task *task, const struct stop *stop);

/* Returns 0 if the task can now be detached, -ESRCH if it is dying, or else -EPERM. */
int handover_try(struct tasks *tasks, const struct syscall_set *stopping, struct task *task,
		 const struct stop *stop);
