#include "tracer/lock_watch.h"

#include "abi/names.h"
#include "arch/registers.h"
#include "base/clock.h"
#include "base/map.h"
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

struct lock_watch {
	/* Not that of -k, whose limits would change what is found. */
	struct unwinder *unwinder;
	struct locks *locks;
	unsigned hidden_kinds;
	uint64_t wait_count;
	struct map waits; /* By tid. */
};

struct lock_watch *lock_watch_new(bool debuginfod, unsigned hidden_kinds)
{
	struct lock_watch *watch = xcalloc(1, sizeof *watch);

	watch->unwinder = unwinder_new(&(struct unwind_options){.frame_limit = FRAME_LIMIT,
								.trusts_permanent_code = true,
								.debuginfod = debuginfod});
	watch->locks = locks_new(watch->unwinder);
	watch->hidden_kinds = hidden_kinds;
	return watch;
}

void lock_watch_prepare(struct lock_watch *watch, pid_t tid, struct source *memory)
{
	struct time_limit limit = {.deadline_ns = clock_ns(CLOCK_MONOTONIC) + PREPARING_NS};

	locks_prepare(watch->locks, &(struct waiter_view){tid, memory, .limit = &limit});
}

static const struct lock_finding *find(struct lock_watch *watch, struct watched_wait *watched,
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

static void free_wait(void *pointer)
{
	if (pointer)
		keep(pointer, (struct lock_wait){0});
	free(pointer);
}

const struct lock_wait *lock_watch_entry(struct lock_watch *watch, const struct event *entry)
{
	struct watched_wait *watched = map_get(&watch->waits, (uint64_t)entry->tid);
	struct futex_wait wait;
	struct registers registers;

	if (!futex_wait_of(entry->call, entry->source, &wait) ||
	    arch_get_registers(entry->tid, &registers) < 0)
		return NULL;
	if (!watched) {
		watched = xcalloc(1, sizeof *watched);
		map_put(&watch->waits, (uint64_t)entry->tid, watched);
	}
	watched->wait = wait;
	arch_unwind_registers(&registers, &watched->registers);

	const struct lock_finding *finding = find(watch, watched, entry);
	if (!finding)
		return NULL;
	keep(watched, finding->wait);
	return &watched->lock;
}

void lock_watch_exit(struct lock_watch *watch, const struct event *exit)
{
	struct watched_wait *watched = map_get(&watch->waits, (uint64_t)exit->tid);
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

void lock_watch_forget(struct lock_watch *watch, pid_t tid)
{
	if (!watch)
		return;
	free_wait(map_remove(&watch->waits, (uint64_t)tid));
	locks_forget(watch->locks, tid);
	unwinder_forget(watch->unwinder, tid);
}

void lock_watch_free(struct lock_watch *watch)
{
	if (!watch)
		return;
	map_release(&watch->waits, free_wait);
	locks_free(watch->locks);
	unwinder_free(watch->unwinder);
	free(watch);
}
