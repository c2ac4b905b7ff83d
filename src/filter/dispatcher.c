#include "filter/dispatcher.h"

#include "base/clock.h"
#include "base/memory.h"

#include <assert.h>

/* Another thread, or a call that is not selected, can rename a thread unseen. */
#define NAME_LIFETIME_NS (100 * NS_PER_MS)

#define FOR_EACH_MEMBER(dispatcher, member)                                                        \
	for (struct sink **each = (dispatcher)->members, *(member); ((member) = *each); each++)

static struct dispatcher *dispatcher_of(struct sink *sink)
{
	return CONTAINER_OF(sink, struct dispatcher, sink);
}

/* Threads */

static void end_thread(struct dispatcher *dispatcher, struct traced_thread *thread)
{
	if (!thread)
		return;
	FOR_EACH_MEMBER(dispatcher, member) {
		if (member->forget)
			member->forget(member, sink_slot(member, thread));
	}
	if (dispatcher->latest == thread)
		dispatcher->latest = NULL;
	free(thread);
}

static struct traced_thread *add_thread(struct dispatcher *dispatcher, const struct event *attached)
{
	struct traced_thread *thread = xcalloc(1, sizeof *thread + dispatcher->sink.slot_size);

	end_thread(dispatcher, map_remove(&dispatcher->threads, (uint64_t)attached->tid));
	thread->tid = attached->tid;
	if (dispatcher->sink.needs & NEEDS_PROCESS)
		thread->process = event_process(attached);
	map_put(&dispatcher->threads, (uint64_t)thread->tid, thread);
	return thread;
}

static struct traced_thread *take_over(struct map *threads, const struct event *superseded)
{
	struct traced_thread *thread = map_remove(threads, (uint64_t)superseded->former_tid);

	thread->ousted = map_remove(threads, (uint64_t)superseded->tid);
	thread->tid = superseded->tid;
	map_put(threads, (uint64_t)thread->tid, thread);
	return thread;
}

static struct traced_thread *find_thread(struct dispatcher *dispatcher, const struct event *event)
{
	if (event->kind == EVENT_ATTACHED)
		return add_thread(dispatcher, event);
	if (event->tid == NO_THREAD)
		return xcalloc(1, sizeof(struct traced_thread) + dispatcher->sink.slot_size);
	if (event->kind == EVENT_SUPERSEDED)
		return take_over(&dispatcher->threads, event);
	if (dispatcher->latest && dispatcher->latest->tid == event->tid)
		return dispatcher->latest;
	return map_get(&dispatcher->threads, (uint64_t)event->tid);
}

static bool read_name(struct traced_thread *thread, const struct event *event, unsigned needs)
{
	struct bytes name;

	if (!event_can_show_name(event))
		return false;
	if (!(needs & NEEDS_EXACT_NAME) &&
	    (event->kind == EVENT_CALL_ENTRY || event->kind == EVENT_MARKER)) {
		if (event->monotonic_ns < thread->name_expires_ns)
			return false;
		thread->name_expires_ns = event->monotonic_ns + NAME_LIFETIME_NS;
	}
	if (!event->source->fact(event->source, FACT_PID_NAME, 0, &name))
		return false;
	name.length = min_u64(name.length, sizeof thread->identity.name - 1);
	memcpy(thread->identity.name, name.data, name.length);
	thread->identity.name[name.length] = '\0';
	return true;
}

/* The sink */

static bool is_too_early(struct dispatcher *dispatcher, const struct event *event)
{
	if (!dispatcher->selection->since_ns)
		return false;
	if (!dispatcher->since_ns)
		dispatcher->since_ns = event->monotonic_ns + dispatcher->selection->since_ns;
	return event->monotonic_ns < dispatcher->since_ns;
}

static void dispatch(struct sink *sink, const struct event *made)
{
	struct dispatcher *dispatcher = dispatcher_of(sink);
	struct traced_thread *thread = dispatcher->latest = find_thread(dispatcher, made);
	struct event event = *made;

	event.thread = thread;
	event.is_selected =
		!is_too_early(dispatcher, made) && selection_wants(dispatcher->selection, made);
	if (sink->needs & (NEEDS_RECENT_NAME | NEEDS_EXACT_NAME))
		thread->name_was_read = read_name(thread, made, sink->needs);
	if (event.kind == EVENT_CALL_ENTRY)
		thread->identity.call_number = event.call->number;

	bool concerns_all = event.is_selected || event_is(made, EVENT_CHANGES_STATE);
	FOR_EACH_MEMBER(dispatcher, member) {
		if (concerns_all || member->needs & NEEDS_UNSELECTED)
			member->accept(member, &event);
	}
	end_thread(dispatcher, thread->ousted);
	thread->ousted = NULL;
	if (event_is(made, EVENT_ENDS_THREAD))
		end_thread(dispatcher, map_remove(&dispatcher->threads, (uint64_t)event.tid));
	if (event.tid == NO_THREAD) {
		free(thread);
		dispatcher->latest = NULL;
	}
}

static void add_totals(struct sink *sink, const struct call_totals *totals)
{
	FOR_EACH_MEMBER(dispatcher_of(sink), member) {
		if (member->add_totals)
			member->add_totals(member, totals);
	}
}

static void flush_all(struct sink *sink)
{
	FOR_EACH_MEMBER(dispatcher_of(sink), member) {
		if (member->flush)
			member->flush(member);
	}
}

static uint64_t wake_all(struct sink *sink, uint64_t now_ns)
{
	uint64_t next_ns = 0;

	FOR_EACH_MEMBER(dispatcher_of(sink), member) {
		if (member->wake)
			next_ns = earlier_moment(next_ns, member->wake(member, now_ns));
	}
	return next_ns;
}

static bool finish_all(struct sink *sink)
{
	struct dispatcher *dispatcher = dispatcher_of(sink);
	bool succeeded = true;

	FOR_EACH_MEMBER(dispatcher, member) {
		/* Threads are left only by a recording that was cut short. */
		MAP_FOR_EACH(&dispatcher->threads, struct traced_thread, thread) {
			if (member->forget)
				member->forget(member, sink_slot(member, thread));
		}
		succeeded &= member->finish(member);
	}
	map_release(&dispatcher->threads, free);
	dispatcher_init(dispatcher, dispatcher->selection);
	return succeeded;
}

void dispatcher_init(struct dispatcher *dispatcher, const struct selection *selection)
{
	*dispatcher = (struct dispatcher){.sink = {.accept = dispatch,
						   .flush = flush_all,
						   .finish = finish_all,
						   .wake = wake_all,
						   .add_totals = add_totals,
						   .spares = ~0U},
					  .selection = selection};
}

void dispatcher_add(struct dispatcher *dispatcher, struct sink *member)
{
	assert(dispatcher->count + 1 < SINK_LIMIT);
	dispatcher->members[dispatcher->count++] = member;
	member->threads = &dispatcher->threads;
	member->slot_offset = dispatcher->sink.slot_size;
	dispatcher->sink.slot_size +=
		member->slot_size + -member->slot_size % _Alignof(max_align_t);
	dispatcher->sink.needs |= member->needs;
	dispatcher->sink.spares &= member->spares;
}
