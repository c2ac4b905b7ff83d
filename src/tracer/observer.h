/*
 * How markers, perf events, locks and the seccomp filter watch the supervisor, which knows none of
 * them.
 *
 * Observers are nested. At a stop they are called in the order in which they were added, then the
 * supervisor acts, and before the task goes on they are called in the reverse order. They steer
 * through the task: they may hold it, change its plan, await the end of its call, and say how it is
 * to be resumed. Each has a slot in every task for what it keeps there. Any hook may be NULL.
 */
#pragma once

#include "tracer/stop.h"
#include "tracer/task.h"

struct observer {
	/* PARENT is NULL if the child has stopped first. This comes again when the parent reports.
	 */
	void (*birth)(struct observer *observer, struct task *child, struct task *parent);
	/* Also for deaths. May correct STOP. True if it is the observer's own, and not the
	 * program's. */
	bool (*stop)(struct observer *observer, struct task *task, struct stop *stop);
	/* May add to the task's call, before an entry is selected or an exit is published. */
	void (*call)(struct observer *observer, struct task *task, const struct event *event);
	/* Also for a task that is held. STOP is NULL after a hold, and if it was not the program's.
	 */
	void (*resume)(struct observer *observer, struct task *task, const struct stop *stop);
	void (*exec)(struct observer *observer, struct task *task, pid_t former_tid);
	/* Before the task's last event, after which it may go on hidden; and when it IS_GONE. */
	void (*end)(struct observer *observer, struct task *task, bool is_gone);

	/* Before each wait. Returns the moment by which it must come again, or 0; NOW_NS if it has
	 * more to do. */
	uint64_t (*tick)(struct observer *observer, uint64_t now_ns);
	/* Tracing is ending, perhaps by a crash: undo what the program cannot live with alone. */
	void (*let_go)(struct observer *observer);

	struct tasks *tasks;
	size_t slot;
};
