#include "report/hang/wait_graph.h"

#include "base/memory.h"

bool waits_for_holder(const struct blocked_thread *thread)
{
	return thread->has_lock && (thread->lock.holder || thread->lock.kind == LOCK_MUTEX ||
				    thread->lock.kind == LOCK_RWLOCK);
}

/* A monitor's holder would not wait for it, so it has changed hands since that was read. */
static bool is_outdated(const struct blocked_thread *waiter, const struct blocked_thread *holder)
{
	return waiter->lock.kind == LOCK_MONITOR && holder->has_lock &&
	       holder->lock.address == waiter->lock.address;
}

/* Without wake-ups, a holder is sure only if it has been blocked ever since it was seen. */
static bool may_have_let_go(const struct blocked_threads *threads,
			    const struct blocked_thread *waiter,
			    const struct blocked_thread *holder)
{
	return threads->lacks_wakeups && waiter->lock.kind != LOCK_JOIN &&
	       !waiter->lock.holder_is_last &&
	       !(holder && holder->in_call && holder->entered_ns <= waiter->holder_seen_ns);
}

static void link_to_holder(const struct blocked_threads *threads, struct blocked_thread *thread)
{
	if (!thread->has_lock || !thread->lock.holder)
		return;

	struct blocked_thread *holder = map_get(&threads->by_tid, (uint64_t)thread->lock.holder);
	if ((holder && is_outdated(thread, holder)) || may_have_let_go(threads, thread, holder)) {
		thread->lock.holder = 0;
		return;
	}
	/* After a fork, the child's copy of a lock names the thread that held the parent's. */
	if (holder && (holder->process == thread->process || !thread->lock_is_private))
		thread->awaited = holder;
	else /* Only a snapshot is sure to have every thread of a process. */
		thread->absence =
			thread->state && thread->lock_is_private ? HOLDER_EXITED : HOLDER_UNSEEN;
}

static void mark_cycle(struct blocked_thread *member)
{
	struct blocked_thread *lowest = member;

	for (struct blocked_thread *next = member->awaited; next != member; next = next->awaited) {
		if (next->tid < lowest->tid)
			lowest = next;
	}
	lowest->starts_cycle = true;
}

void wait_graph_link(const struct blocked_threads *threads)
{
	AUTO_FREE struct blocked_thread **sorted = blocked_threads_sorted(threads);

	for (struct blocked_thread **thread = sorted; *thread; thread++)
		link_to_holder(threads, *thread);
	for (struct blocked_thread **start = sorted; *start; start++) {
		struct blocked_thread *thread = *start;

		for (; thread && !thread->reached_from; thread = thread->awaited)
			thread->reached_from = *start;
		if (thread && thread->reached_from == *start)
			mark_cycle(thread);
	}
}

bool cycle_is_deadlock(const struct blocked_thread *start)
{
	CYCLE_FOR_EACH(start, member) {
		if (member->timed)
			return false;
	}
	return true;
}
