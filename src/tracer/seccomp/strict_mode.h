/*
 * seccomp's strict mode, which the kernel refuses to a task under any filter, even ours.
 *
 * So we enforce it: the request succeeds, the task stops at every call from then on, and any but
 * read, write, exit and sigreturn ends it as the kernel would.
 */
#pragma once

#include "tracer/stop.h"
#include "tracer/task.h"

enum strict_mode {
	STRICT_OFF,
	STRICT_ASKED_FOR, /* By the running call. */
	STRICT_ON,
	STRICT_BROKEN, /* The thread is exiting, and counts as killed. */
};

void strict_mode_check_entry(enum strict_mode *mode, const struct task *task);
/* Turns the kernel's refusal into a success, and the exit that we forced into a SIGKILL. */
void strict_mode_correct_stop(enum strict_mode *mode, struct stop *stop);
