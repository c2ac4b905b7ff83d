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

struct blocked_process *wait_graph_holder(const struct wait_graph *graph,
					  const struct holder *holder)
{
	return holder->state ? NULL : map_get(&graph->by_pid, (uint64_t)holder->pid);
}

static void group_by_process(struct wait_graph *graph, size_t thread_count)
{
	struct blocked_process *process = NULL;

	graph->processes = xcalloc(thread_count + 1, sizeof *graph->processes);
	for (struct blocked_thread **thread = graph->threads; *thread; thread++) {
		if (!process || process->pid != (*thread)->process) {
			process = &graph->processes[graph->process_count++];
			*process = (struct blocked_process){
				(*thread)->process, {thread, 0}, *thread, PLIGHT_DEADLOCK};
			map_put(&graph->by_pid, (uint64_t)process->pid, process);
		}
		process->run.count++;
		process->leader = (*thread)->tid == process->pid ? *thread : process->leader;
		(*thread)->family = process;
		(*thread)->plight = PLIGHT_DEADLOCK;
	}
}

/* Plights */

static enum plight least_of(enum plight a, enum plight b)
{
	return a < b ? a : b;
}

static enum plight plight_through(const struct wait_graph *graph, const struct resource *resource)
{
	enum plight plight = resource->escapes ? PLIGHT_TIMED : PLIGHT_DEADLOCK;

	if (resource->escapes & ~(unsigned)(ESCAPE_TIMEOUT | ESCAPE_SIGNAL) ||
	    !resource->holder_count)
		return PLIGHT_NONE;
	for (size_t i = 0; i < resource->holder_count; i++) {
		const struct blocked_process *holder =
			wait_graph_holder(graph, &resource->holders[i]);

		plight = least_of(plight, holder ? holder->plight : PLIGHT_NONE);
	}
	return plight;
}

static enum plight plight_of(const struct wait_graph *graph, const struct blocked_thread *thread)
{
	enum plight plight = PLIGHT_DEADLOCK;
	bool waits = false;

	if (thread->awaited)
		return least_of(thread->awaited->plight,
				thread->timed ? PLIGHT_TIMED : PLIGHT_DEADLOCK);
	for (size_t i = 0; i < thread->resources.count; i++) {
		if (resource_is_awaited(&thread->resources.items[i])) {
			plight = least_of(plight,
					  plight_through(graph, &thread->resources.items[i]));
			waits = true;
		}
	}
	return waits ? plight : PLIGHT_NONE;
}

/* All begin in a deadlock, and each that may get out of it lets out those who wait for it. */
static void settle_plights(const struct wait_graph *graph)
{
	for (bool has_changed = true; has_changed;) {
		has_changed = false;
		for (struct blocked_thread **each = graph->threads; *each; each++) {
			struct blocked_thread *thread = *each;
			enum plight plight =
				thread->plight ? plight_of(graph, thread) : PLIGHT_NONE;

			has_changed |= plight != thread->plight;
			thread->plight = plight;
			thread->family->plight = least_of(thread->family->plight, plight);
		}
	}
}

/* Cycles */

/* A new thread is best, so that a cycle is long. Then one that has been explained, and so on. */
static size_t rank_of(const struct blocked_thread *next, const struct blocked_thread *start)
{
	if (next->plight == start->plight && !next->reached_from)
		return 0;
	return next->reached_from == start ? 2 + next->steps_from_start : 1;
}

static struct blocked_thread *choose_next(const struct wait_graph *graph,
					  const struct blocked_thread *thread,
					  const struct blocked_thread *start)
{
	struct blocked_thread *best = thread->awaited;

	for (size_t i = 0; !thread->awaited && i < thread->resources.count; i++) {
		const struct resource *resource = &thread->resources.items[i];

		for (size_t j = 0; resource_is_awaited(resource) && j < resource->holder_count;
		     j++) {
			struct thread_run run =
				wait_graph_holder(graph, &resource->holders[j])->run;

			for (size_t k = 0; k < run.count; k++)
				best = !best || rank_of(run.threads[k], start) <
							       rank_of(best, start)
					       ? run.threads[k]
					       : best;
		}
	}
	return best;
}

/* Each thread that is stuck leads to a cycle, and no two cycles that are found share a thread. */
static void find_cycle(const struct wait_graph *graph, struct blocked_thread *start)
{
	struct blocked_thread *thread = start;

	for (size_t steps = 0; thread && !rank_of(thread, start); steps++) {
		thread->reached_from = start;
		thread->steps_from_start = steps;
		thread = thread->next_in_cycle = choose_next(graph, thread, start);
	}
	if (!thread || thread->reached_from != start)
		return;

	struct blocked_thread *lowest = thread;

	for (struct blocked_thread *next = thread->next_in_cycle; next != thread;
	     next = next->next_in_cycle)
		lowest = next->tid < lowest->tid ? next : lowest;
	lowest->starts_cycle = true;
}

void wait_graph_build(struct wait_graph *graph, const struct blocked_threads *threads)
{
	*graph = (struct wait_graph){.threads = blocked_threads_sorted(threads)};
	group_by_process(graph, threads->by_tid.count);
	for (struct blocked_thread **thread = graph->threads; *thread; thread++) {
		link_to_holder(threads, *thread);
		if ((*thread)->awaited)
			(*thread)->awaited->holds_awaited_lock = true;
	}
	settle_plights(graph);
	for (enum plight plight = PLIGHT_DEADLOCK; plight; plight--) {
		for (struct blocked_thread **start = graph->threads; *start; start++) {
			if ((*start)->plight == plight && !(*start)->reached_from)
				find_cycle(graph, *start);
		}
	}
}

void wait_graph_release(struct wait_graph *graph)
{
	map_release(&graph->by_pid, NULL);
	free(graph->processes);
	free(graph->threads);
}
