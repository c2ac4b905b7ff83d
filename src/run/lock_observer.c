#include "run/lock_observer.h"

#include "abi/names.h"
#include "arch/registers.h"
#include "base/clock.h"
#include "base/memory.h"
#include "locks/locks.h"
#include <errno.h>

#define FRAME_LIMIT 256
/* The program is held for 50 ms at most, and the step that is running then must end too. */
#define NAMING_NS (25 * NS_PER_MS)
/* Before the program starts or is attached to, when waiting holds nobody up. */
#define PREPARING_NS (500 * NS_PER_MS)

struct watched_wait {
	struct futex_wait wait;
	struct unwind_registers registers;
	bool lacked_time;
	struct lock_wait lock;
};

struct lock_observer {
	struct observer observer;
	/* Not that of -k, whose limits would change what is found. */
	struct unwinder *unwinder;
	struct locks *locks;
	unsigned hidden_kinds;
	uint64_t wait_count;
	bool has_met_command;
};

static void prepare(struct lock_observer *watch, pid_t tid)
{
	struct time_limit limit = {.deadline_ns = clock_ns(CLOCK_MONOTONIC) + PREPARING_NS};
	struct live_source *live = &watch->observer.tasks->source;

	live_source_aim(live, tid);
	locks_prepare(watch->locks, &(struct waiter_view){tid, &live->source, .limit = &limit});
}

static const struct lock_finding *find(struct lock_observer *watch, struct watched_wait *watched,
				       const struct event *event)
{
	struct time_limit limit = {.deadline_ns = clock_ns(CLOCK_MONOTONIC) + NAMING_NS};
	struct waiter_view waiter = {event->tid, event->source, &watched->registers,
				     .limit = &limit};

	/* The stack may be walked several times, and one check of its mappings does for all. */
	unwinder_set_mapping_epoch(watch->unwinder, ++watch->wait_count);

	const struct lock_finding *finding =
		locks_find(watch->locks, &waiter, &watched->wait, watch->hidden_kinds);
	watched->lacked_time = limit.was_missed;
	return finding;
}

static void keep(struct watched_wait *watched, struct lock_wait lock)
{
	lock.name = lock.name ? xstrdup(lock.name) : NULL;
	free((char *)watched->lock.name);
	watched->lock = lock;
}

/* NULL if the call is no such wait. */
static const struct lock_wait *enter(struct lock_observer *watch, struct task *task,
				     const struct event *entry)
{
	struct watched_wait *watched = task->slots[watch->observer.slot];
	struct futex_wait wait;
	struct registers registers;

	if (!futex_wait_of(entry->call, entry->source, &wait) ||
	    arch_get_registers(entry->tid, &registers) < 0)
		return NULL;
	if (!watched)
		watched = task->slots[watch->observer.slot] = xcalloc(1, sizeof *watched);
	watched->wait = wait;
	arch_unwind_registers(&registers, &watched->registers);

	const struct lock_finding *finding = find(watch, watched, entry);
	if (!finding)
		return NULL;
	keep(watched, finding->wait);
	return &watched->lock;
}

/* Brings the lock up to date: a name that lacked time, and the holder if the wait goes on. */
static void leave(struct lock_observer *watch, struct watched_wait *watched,
		  const struct event *exit)
{
	const struct call *call = exit->call;
	bool is_over = call->state == CALL_RETURNED && call->error != EINTR &&
		       !errno_means_restart(call->error);

	if (is_over && !watched->lacked_time)
		return;

	bool lacked_time = watched->lacked_time;
	const struct lock_finding *now = find(watch, watched, exit);
	bool is_same = now && now->wait.kind == watched->lock.kind;
	struct lock_wait lock = watched->lock;

	if (is_same && lacked_time) {
		lock.name = now->wait.name;
		lock.address = now->wait.address;
	}
	if (!is_over && lock.kind != LOCK_JOIN) {
		pid_t holder = !is_same || now->wait.address != lock.address ? 0
			       : now->wait.holder                            ? now->wait.holder
									     : now->absent_holder;

		/* As a process ends, the kernel clears its robust locks and passes others on. */
		holder = holder == exit->tid && lock.holder != holder ? 0 : holder;
		lock.holder_is_last =
			holder || call->state == CALL_RETURNED || call->state == CALL_DETACHED;
		lock.holder = lock.holder_is_last ? holder : lock.holder;
	}
	keep(watched, lock);
}

/* The hooks */

static struct lock_observer *watch_of(struct observer *observer)
{
	return CONTAINER_OF(observer, struct lock_observer, observer);
}

static void on_call(struct observer *observer, struct task *task, const struct event *event)
{
	if (event->kind == EVENT_CALL_ENTRY)
		task->call.lock = enter(watch_of(observer), task, event);
	else if (task->call.lock)
		leave(watch_of(observer), task->slots[observer->slot], event);
}

static void forget(struct lock_observer *watch, pid_t tid)
{
	locks_forget(watch->locks, tid);
	unwinder_forget(watch->unwinder, tid);
}

static void on_exec(struct observer *observer, struct task *task, pid_t former_tid)
{
	struct lock_observer *watch = watch_of(observer);

	forget(watch, former_tid);
	if (task->tid == observer->tasks->command_pid && !watch->has_met_command) {
		watch->has_met_command = true;
		prepare(watch, task->tid);
	}
}

static void on_end(struct observer *observer, struct task *task, bool is_gone)
{
	struct watched_wait *watched = task->slots[observer->slot];

	if (!is_gone)
		return;
	if (watched)
		keep(watched, (struct lock_wait){0});
	free(watched);
	forget(watch_of(observer), task->tid);
}

struct lock_observer *lock_observer_new(struct tasks *tasks, bool debuginfod)
{
	struct lock_observer *watch = xcalloc(1, sizeof *watch);

	watch->observer = (struct observer){.call = on_call, .exec = on_exec, .end = on_end};
	tasks_add_observer(tasks, &watch->observer);
	watch->unwinder = unwinder_new(&(struct unwind_options){.frame_limit = FRAME_LIMIT,
								.trusts_permanent_code = true,
								.debuginfod = debuginfod});
	watch->locks = locks_new(watch->unwinder);
	watch->hidden_kinds = tasks->options->selection->hidden_locks;
	for (size_t i = 0; i < tasks->options->pid_count; i++)
		prepare(watch, tasks->options->pids[i]);
	return watch;
}

void lock_observer_free(struct lock_observer *watch)
{
	locks_free(watch->locks);
	unwinder_free(watch->unwinder);
	free(watch);
}
