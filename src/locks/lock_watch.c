#include "locks/lock_watch.h"

#include <errno.h>

#include "abi/names.h"
#include "base/clock.h"
#include "base/memory.h"
#include "proc/memory.h"

#define FRAME_LIMIT 256
/* The program is held for 50 ms at most, and the step that is running then must end too. */
#define NAMING_NS (25 * NS_PER_MS)
#define PREPARING_NS (500 * NS_PER_MS)

struct lock_watch {
	/* Not that of -k, whose limits would change what is found. */
	struct unwinder *unwinder;
	struct locks *locks;
	unsigned hidden_kinds;
	uint64_t wait_count;
};

struct lock_watch *lock_watch_new(unsigned hidden_kinds, bool debuginfod)
{
	struct lock_watch *watch = xcalloc(1, sizeof *watch);

	watch->unwinder = unwinder_new(&(struct unwind_options){.frame_limit = FRAME_LIMIT,
								.trusts_permanent_code = true,
								.debuginfod = debuginfod});
	watch->locks = locks_new(watch->unwinder);
	watch->hidden_kinds = hidden_kinds;
	return watch;
}

void lock_watch_free(struct lock_watch *watch)
{
	locks_free(watch->locks);
	unwinder_free(watch->unwinder);
	free(watch);
}

void lock_watch_prepare(struct lock_watch *watch, pid_t tid)
{
	struct time_limit limit = {.deadline_ns = clock_ns(CLOCK_MONOTONIC) + PREPARING_NS};
	struct remote_source memory = remote_source_of(tid);

	locks_prepare(watch->locks, &(struct waiter_view){tid, &memory.source, .limit = &limit});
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

void watched_wait_keep(struct watched_wait *watched, struct lock_wait lock)
{
	lock.name = lock.name ? xstrdup(lock.name) : NULL;
	free((char *)watched->lock.name);
	watched->lock = lock;
}

void watched_wait_free(struct watched_wait *watched)
{
	if (watched)
		free((char *)watched->lock.name);
	free(watched);
}

bool lock_watch_enter(struct lock_watch *watch, struct watched_wait **watched,
		      const struct event *entry, const struct unwind_registers *registers)
{
	struct futex_wait wait;

	if (!futex_wait_of(entry->call, entry->source, &wait))
		return false;
	if (!*watched)
		*watched = xcalloc(1, sizeof **watched);
	(*watched)->wait = wait;
	(*watched)->registers = *registers;

	const struct lock_finding *finding = find(watch, *watched, entry);

	if (finding) {
		watched_wait_keep(*watched, finding->wait);
		(*watched)->absent_holder = finding->absent_holder;
	}
	return finding;
}

void lock_watch_leave(struct lock_watch *watch, struct watched_wait *watched,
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
	watched_wait_keep(watched, lock);
}

void lock_watch_forget(struct lock_watch *watch, pid_t tid)
{
	locks_forget(watch->locks, tid);
	unwinder_forget(watch->unwinder, tid);
}
