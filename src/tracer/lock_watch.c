#include "tracer/lock_watch.h"

#include "base/memory.h"
#include "locks/locks.h"
#include "tracer/arch/arch.h"

#define FRAME_LIMIT 256

struct lock_watch {
	/* Not that of -k, whose limits would change what is found. */
	struct unwinder *unwinder;
	struct locks *locks;
	unsigned hidden_kinds;
	uint64_t wait_count;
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

const struct lock_wait *lock_watch_entry(struct lock_watch *watch, const struct event *entry)
{
	struct futex_wait wait;
	struct registers registers;
	struct unwind_registers start;

	if (!futex_wait_of(entry->call, entry->source, &wait) ||
	    arch_get_registers(entry->tid, &registers) < 0)
		return NULL;
	arch_unwind_registers(&registers, &start);
	/* The stack may be walked several times, and one check of its mappings does for all. */
	unwinder_set_mapping_epoch(watch->unwinder, ++watch->wait_count);

	struct waiter_view waiter = {.tid = entry->tid,
				     .memory = entry->source,
				     .registers = &start,
				     .is_stopped = true};
	const struct lock_finding *finding =
		locks_find(watch->locks, &waiter, &wait, watch->hidden_kinds);
	return finding ? &finding->wait : NULL;
}

void lock_watch_forget(struct lock_watch *watch, pid_t tid)
{
	if (!watch)
		return;
	locks_forget(watch->locks, tid);
	unwinder_forget(watch->unwinder, tid);
}

void lock_watch_free(struct lock_watch *watch)
{
	if (!watch)
		return;
	locks_free(watch->locks);
	unwinder_free(watch->unwinder);
	free(watch);
}
