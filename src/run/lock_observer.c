#include "run/lock_observer.h"

#include "arch/registers.h"
#include "base/memory.h"
#include "locks/lock_watch.h"

struct lock_observer {
	struct observer observer;
	struct lock_watch *watch;
	bool has_met_command;
};

static struct lock_observer *locks_of(struct observer *observer)
{
	return CONTAINER_OF(observer, struct lock_observer, observer);
}

static void on_call(struct observer *observer, struct task *task, const struct event *event)
{
	struct watched_wait *watched = task->slots[observer->slot];
	struct unwind_registers start;
	struct registers registers;

	if (event->kind == EVENT_CALL_EXIT) {
		if (task->call.lock)
			lock_watch_leave(locks_of(observer)->watch, watched, event);
		return;
	}
	if (!futex_wait_of(event->call, event->source, &(struct futex_wait){0}) ||
	    arch_get_registers(event->tid, &registers) < 0)
		return;
	arch_unwind_registers(&registers, &start);
	if (lock_watch_enter(locks_of(observer)->watch, &watched, event, &start))
		task->call.lock = &watched->lock;
	task->slots[observer->slot] = watched;
}

static void on_exec(struct observer *observer, struct task *task, pid_t former_tid)
{
	struct lock_observer *locks = locks_of(observer);

	lock_watch_forget(locks->watch, former_tid);
	if (task->tid == observer->tasks->command_pid && !locks->has_met_command) {
		locks->has_met_command = true;
		lock_watch_prepare(locks->watch, task->tid);
	}
}

static void on_end(struct observer *observer, struct task *task, bool is_gone)
{
	if (!is_gone)
		return;
	watched_wait_free(task->slots[observer->slot]);
	lock_watch_forget(locks_of(observer)->watch, task->tid);
}

struct lock_observer *lock_observer_new(struct tasks *tasks, bool debuginfod)
{
	struct lock_observer *locks = xcalloc(1, sizeof *locks);

	locks->observer = (struct observer){.call = on_call, .exec = on_exec, .end = on_end};
	tasks_add_observer(tasks, &locks->observer);
	locks->watch = lock_watch_new(tasks->options->selection->hidden_locks, debuginfod);
	for (size_t i = 0; i < tasks->options->pid_count; i++)
		lock_watch_prepare(locks->watch, tasks->options->pids[i]);
	return locks;
}

void lock_observer_free(struct lock_observer *locks)
{
	lock_watch_free(locks->watch);
	free(locks);
}
