#include "filter/dispatcher.h"

#include "base/clock.h"
#include "base/diagnostics.h"
#include "base/memory.h"

#include <assert.h>

/* Another thread, or a call that is not selected, can rename a thread unseen. */
#define NAME_LIFETIME_NS (100 * NS_PER_MS)

#define KERNEL_NAME_LENGTH 15

#define FOR_EACH_MEMBER(dispatcher, member)                                                        \
	for (struct sink **each = (dispatcher)->members, *(member); ((member) = *each); each++)

static struct dispatcher *dispatcher_of(struct sink *sink)
{
	return CONTAINER_OF(sink, struct dispatcher, sink);
}

/* Threads */

static void free_thread(void *thread)
{
	effects_free(((struct traced_thread *)thread)->effects);
	free(thread);
}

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
	free_thread(thread);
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

/* Selecting */

static bool is_too_early(struct dispatcher *dispatcher, const struct event *event)
{
	if (!dispatcher->selection->since.kind)
		return false;
	if (!dispatcher->since_ns)
		dispatcher->since_ns =
			event->monotonic_ns +
			moment_offset(dispatcher->selection->since, event->realtime_ns);
	return event->monotonic_ns < dispatcher->since_ns;
}

static bool is_called(const struct traced_thread *thread, const char *name)
{
	return thread && *thread->identity.name &&
	       strncmp(thread->identity.name, name, KERNEL_NAME_LENGTH) == 0;
}

static bool is_chosen(struct dispatcher *dispatcher, const struct traced_thread *thread)
{
	const struct selection *selection = dispatcher->selection;

	for (size_t i = 0; i < selection->only_count; i++) {
		char *end;
		long id = strtol(selection->only[i], &end, 10);

		if (*end ? is_called(thread, selection->only[i]) ||
				    is_called(map_get(&dispatcher->threads,
						      (uint64_t)thread->process),
					      selection->only[i])
			 : id == thread->tid || id == thread->process)
			return dispatcher->has_met_chosen_thread = true;
	}
	return !selection->only_count || thread->tid == NO_THREAD;
}

/* False if it is a call that concerns only the sinks which need the unselected. */
static bool select_event(struct dispatcher *dispatcher, struct event *event)
{
	const struct selection *selection = dispatcher->selection;
	struct traced_thread *thread = event->thread;
	bool is_entry = event->kind == EVENT_CALL_ENTRY;

	event->is_selected = !is_too_early(dispatcher, event) && selection_wants(selection, event);
	if (!is_entry && event->kind != EVENT_CALL_EXIT) {
		event->is_selected &= is_chosen(dispatcher, thread);
		return true;
	}
	if (is_entry) {
		thread->skips_call = !is_chosen(dispatcher, thread);
		thread->awaits_file = selection_awaits_file(selection, event);
		event->awaits_outcome = thread->skips_call || thread->awaits_file ||
					selection_depends_on_outcome(selection);
	} else if (thread->awaits_file) {
		event->is_selected &= selection_wants_opened_file(selection, event);
	}
	if (!thread->awaits_file)
		selection_follow_link(selection, event);
	event->is_selected &= !thread->skips_call;
	return !thread->skips_call;
}

/* Passing on */

static void deliver(struct dispatcher *dispatcher, struct event event)
{
	unsigned needed = event_is_operation(&event) ? NEEDS_OPERATIONS : 0;
	struct call call;

	if (event.kind == EVENT_CALL_ENTRY) {
		event.thread->identity.call_number = event.call->number;
		if (event.thread->effects)
			effects_enter(&dispatcher->model, &event);
	} else if (event.kind == EVENT_CALL_EXIT && event.thread->effects) {
		call = *event.call;
		event.call = &call;
		effects_leave(&dispatcher->model, &event, &call);
	}

	bool changes_state =
		select_event(dispatcher, &event) && event_is(&event, EVENT_CHANGES_STATE);
	FOR_EACH_MEMBER(dispatcher, member) {
		if ((member->needs & needed) != needed ||
		    !(event.is_selected || changes_state || member->needs & NEEDS_UNSELECTED))
			continue;
		member->accept(member, &event);
		if (member->admits && event.kind != EVENT_CALL_ENTRY)
			event.is_selected &= member->admits(member);
	}
}

/* Operations */

struct operation {
	struct call call;
	struct traced_thread *owner;
	struct traced_thread *stand_in;
};

static void begin_operation(struct dispatcher *dispatcher, struct event event)
{
	struct traced_thread *owner = event.thread;

	if (dispatcher->operations.count == OPERATION_LIMIT ||
	    map_get(&dispatcher->operations, event.call->operation_id))
		return;

	struct operation *operation = xcalloc(1, sizeof *operation);
	*operation = (struct operation){*event.call, owner,
					xcalloc(1, sizeof *owner + dispatcher->sink.slot_size)};
	event.call = &operation->call;
	event.thread = operation->stand_in;
	event.thread->tid = owner->tid;
	event.thread->process = owner->process;
	event.thread->identity = owner->identity;
	if (owner->effects)
		event.thread->effects = effects_new(&dispatcher->model, &event, owner);
	owner->operation_count++;
	map_put(&dispatcher->operations, event.call->operation_id, operation);
	deliver(dispatcher, event);
}

/* Of the event's call, only the id and the outcome count. */
static void end_operation(struct dispatcher *dispatcher, struct event event)
{
	struct operation *operation = map_remove(&dispatcher->operations, event.call->operation_id);

	if (!operation)
		return;

	struct call *call = &operation->call;
	call->state = event.call->state;
	call->result = event.call->result;
	call->error = event.call->error;
	call->made_file = event.call->made_file;
	call->cause = event.call->cause;
	call->wall_ns = event.monotonic_ns - min_u64(call->entered_ns, event.monotonic_ns);
	event.call = call;
	event.thread = operation->stand_in;
	event.tid = event.thread->tid;
	deliver(dispatcher, event);
	FOR_EACH_MEMBER(dispatcher, member) {
		if (member->forget && member->needs & NEEDS_OPERATIONS)
			member->forget(member, sink_slot(member, event.thread));
	}
	free_thread(event.thread);
	operation->owner->operation_count--;
	free(operation);
}

static int compare_ids(const void *left, const void *right)
{
	return *(const uint64_t *)left < *(const uint64_t *)right ? -1 : 1;
}

/* The kernel cancels a thread's operations when it ends or runs another program. */
static void cut_operations_short(struct dispatcher *dispatcher, struct traced_thread *owner,
				 struct event event)
{
	struct call call = {.state =
				    event.kind == EVENT_DETACHED ? CALL_DETACHED : CALL_UNFINISHED};
	size_t count = 0;

	if (!owner || !owner->operation_count)
		return;

	AUTO_FREE uint64_t *ids = xcalloc(owner->operation_count, sizeof *ids);
	MAP_FOR_EACH(&dispatcher->operations, struct operation, operation) {
		if (operation->owner == owner)
			ids[count++] = operation->call.operation_id;
	}
	qsort(ids, count, sizeof *ids, compare_ids);
	event.kind = EVENT_CALL_EXIT;
	event.call = &call;
	event.source = &empty_source;
	for (size_t i = 0; i < count; i++) {
		call.operation_id = ids[i];
		end_operation(dispatcher, event);
	}
}

/* The sink */

static void end_operations_before(struct dispatcher *dispatcher, const struct event *event)
{
	if (event_is(event, EVENT_ENDS_THREAD) || event->kind == EVENT_SUPERSEDED ||
	    event->kind == EVENT_ATTACHED)
		cut_operations_short(dispatcher,
				     map_get(&dispatcher->threads, (uint64_t)event->tid), *event);
	if (event->kind == EVENT_SUPERSEDED)
		cut_operations_short(dispatcher,
				     map_get(&dispatcher->threads, (uint64_t)event->former_tid),
				     *event);
}

static void dispatch(struct sink *sink, const struct event *made)
{
	struct dispatcher *dispatcher = dispatcher_of(sink);
	struct event event = *made;

	if (dispatcher->operations.count)
		end_operations_before(dispatcher, made);

	struct traced_thread *thread = event.thread = dispatcher->latest =
		find_thread(dispatcher, made);
	if (event_is_operation(made)) {
		(made->kind == EVENT_CALL_ENTRY ? begin_operation : end_operation)(dispatcher,
										   event);
		return;
	}
	if (made->kind == EVENT_ATTACHED && sink->needs & (NEEDS_CIRCUMSTANCES | NEEDS_DESCRIPTORS))
		thread->effects = effects_new(&dispatcher->model, &event, NULL);
	if (sink->needs & (NEEDS_RECENT_NAME | NEEDS_EXACT_NAME))
		thread->name_was_read = read_name(thread, made, sink->needs);
	deliver(dispatcher, event);

	end_thread(dispatcher, thread->ousted);
	thread->ousted = NULL;
	if (event_is(made, EVENT_ENDS_THREAD))
		end_thread(dispatcher, map_remove(&dispatcher->threads, (uint64_t)made->tid));
	if (made->tid == NO_THREAD) {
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

	while (dispatcher->operations.count) {
		const struct operation *left = map_next(&dispatcher->operations, &(size_t){0});

		cut_operations_short(dispatcher, left->owner,
				     (struct event){.kind = EVENT_DETACHED,
						    .abi = left->call.abi,
						    .monotonic_ns = left->call.entered_ns});
	}
	if (dispatcher->selection->only_count && !dispatcher->has_met_chosen_thread)
		say("--only: no thread or process had such an id or name");
	FOR_EACH_MEMBER(dispatcher, member) {
		/* Threads are left only by a recording that was cut short. */
		MAP_FOR_EACH(&dispatcher->threads, struct traced_thread, thread) {
			if (member->forget)
				member->forget(member, sink_slot(member, thread));
		}
		succeeded &= member->finish(member);
	}
	map_release(&dispatcher->threads, free_thread);
	map_release(&dispatcher->operations, NULL);
	model_release(&dispatcher->model);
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
					  .selection = selection,
					  .model.threads = &dispatcher->threads};
	if (selection->only_count) {
		dispatcher->sink.needs = NEEDS_EXACT_NAME | NEEDS_PROCESS;
		dispatcher->sink.spares &= ~(unsigned)SPARES_CALLS;
	}
	/* An engine that only counts does not know when. */
	if (selection->since.kind)
		dispatcher->sink.spares &= ~(unsigned)SPARES_CALLS;
}

void dispatcher_add(struct dispatcher *dispatcher, struct sink *member)
{
	assert(dispatcher->count + 1 < SINK_LIMIT);
	dispatcher->members[dispatcher->count++] = member;
	member->threads = &dispatcher->threads;
	member->slot_offset = dispatcher->sink.slot_size;
	dispatcher->sink.slot_size +=
		member->slot_size + -member->slot_size % _Alignof(max_align_t);
	dispatcher->model.needs = dispatcher->sink.needs |= member->needs;
	dispatcher->sink.spares &= member->spares;
}
