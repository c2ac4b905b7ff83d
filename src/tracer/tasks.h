/* The table of tasks, what they have in common, and the ways to resume and report on one. */
#pragma once

#include "event/publisher.h"
#include "tracer/live_source.h"
#include "tracer/observer.h"
#include "tracer/options.h"

struct tasks {
	const struct tracer_options *options;
	struct publisher *publisher;
	struct live_source source;
	struct observer *observers[OBSERVER_LIMIT];
	size_t observer_count;

	struct map by_tid;
	size_t awaited_count;
	size_t held_count;
	size_t attaching_count;       /* Seized for -p and still TASK_NEW. */
	bool has_all_threads;         /* Of the processes that -p names, and each has stopped. */
	struct map tried_descendants; /* By pid, for --tree. */
	bool letting_go;
	uint64_t wait_count;
	bool saw_unfollowed;
	uint64_t counted_calls;
	uint64_t mapping_epoch; /* For the unwinder. 0 if some calls go unseen. */

	pid_t command_pid;
	struct outcome outcome;

	uint64_t next_deadline_ns;   /* See restart.h. */
	uint64_t next_sleep_look_ns; /* See sleep_watch.h. */

	uint64_t call_stops;
	uint64_t unselected_stops; /* Calls that a filter would have let through. */
	uint64_t hidden_stops;     /* Calls that stopped only because of the filter. */

	bool filtered; /* A seccomp filter picks the calls that stop. */
	/* See hidden.h. */
	bool any_untraced_clone;
	size_t masked_clone_count;
};

void tasks_init(struct tasks *tasks, const struct tracer_options *options,
		struct publisher *publisher);
void tasks_release(struct tasks *tasks);

/* Before the first task. OBSERVER must last as long as the tasks. */
void tasks_add_observer(struct tasks *tasks, struct observer *observer);

#define TELL_OBSERVERS(tasks, hook, ...)                                                           \
	for (size_t each = 0; each < (tasks)->observer_count; each++)                              \
		if ((tasks)->observers[each]->hook)                                                \
	(tasks)->observers[each]->hook((tasks)->observers[each], ##__VA_ARGS__)

void tasks_set_mapping_epoch(struct tasks *tasks, uint64_t epoch);

struct task *tasks_add(struct tasks *tasks, pid_t tid, enum task_role role,
		       enum thread_origin origin);
void tasks_remove(struct tasks *tasks, struct task *task);

static inline struct task *tasks_find(const struct tasks *tasks, pid_t tid)
{
	return map_get(&tasks->by_tid, (uint64_t)tid);
}

/* Whether tasks that are not shown may need a tracer too. */
static inline bool tasks_follow_all(const struct tasks *tasks)
{
	return tasks->filtered || tasks->options->follows_all;
}

/* Whether some calls run without a stop. */
static inline bool tasks_skip_calls(const struct tasks *tasks)
{
	return tasks->filtered || tasks->options->needs_no_calls;
}

/* The tasks as they are now, NULL-terminated and to be freed: for walks that remove some. */
struct task **tasks_snapshot(const struct tasks *tasks);

/* From now on, TASK and all that it starts stop only where the filter says so. */
void tasks_note_filter(struct tasks *tasks, const struct task *task);

/* The PTRACE_O_ options that every task gets. */
unsigned tasks_ptrace_options(const struct tracer_options *options, bool filtered);

void task_set_state(struct tasks *tasks, struct task *task, enum task_state state);
void task_set_awaited(struct tasks *tasks, struct task *task, bool awaited);
void task_set_hold(struct tasks *tasks, struct task *task, enum task_hold hold);

/* Whether it stops on every call, and not only on those that the filter picks. */
bool task_sees_every_call(const struct tasks *tasks, const struct task *task);
/* Lets it run on, with its resume_signal. A task that was killed meanwhile is no error. */
void task_resume(const struct tasks *tasks, struct task *task);
void task_interrupt(const struct task *task);

/* An event of TASK at STOP, or at this moment if STOP is NULL. */
struct event task_event(struct tasks *tasks, const struct task *task, const struct stop *stop,
			enum event_kind kind);

/* Tells the sink of a task, unless it is hidden or known already. */
void task_announce(struct tasks *tasks, struct task *task, uint32_t thread_count);
