#include "record/replay.h"

#include "base/diagnostics.h"
#include "base/map.h"
#include "base/memory.h"
#include "record/blocks.h"
#include "record/event_reader.h"
#include "record/recorded_source.h"
#include "record/settings_record.h"

#include "record/index.h"
#include <inttypes.h>
#include <sys/stat.h>

/* Sinks keep the text of a call until it ends, and the room for it until its thread does. */
#define MAX_HELD_SIZE (UINT64_C(128) << 20)

struct thread {
	pid_t tid;
	enum abi abi;
	struct event_storage storage;
	struct thread_name name;
	uint64_t held_size; /* The most that sinks have taken from one of its events. */
	bool in_call;
	bool call_wanted;
};

struct replay {
	struct block_reader reader;
	struct recording_settings settings;
	struct glossary_reader glossary;
	struct recorded_source source;
	struct map threads;
	struct event event;    /* The last one. */
	struct thread *thread; /* Its thread, or NULL. */
	struct event_storage operation;
	struct thread nobody; /* For NO_THREAD. */
	uint64_t last_ns;     /* The latest moment so far. */
	uint64_t leave_ns;    /* When --duration is over; 0 until the first event. */
	uint64_t held_size;   /* By all threads. */
	bool has_head;        /* In this block, whose first event is not relative to any other. */
	bool wants_checkpoint;
	bool has_left;
	bool ended;
};

/* Sinks rely on the order that event.h promises, so a file must not be able to break it. */
static bool is_in_order(const struct event *event, const struct thread *thread, bool is_operation)
{
	if (event->kind == EVENT_ATTACHED)
		return !thread;
	return thread && (thread->in_call == (event->kind == EVENT_CALL_EXIT) ||
			  event_is(event, EVENT_AT_ANY_TIME) || is_operation);
}

/* Finds or makes the thread of the event whose head has been read. NULL if that fails. */
static struct thread *find_thread(struct replay *replay, bool is_operation)
{
	const struct event *event = &replay->event;
	enum event_kind kind = event->kind;

	if (!replay->thread || replay->thread->tid != event->tid)
		replay->thread = map_get(&replay->threads, (uint64_t)event->tid);
	if (event->tid == NO_THREAD && kind == EVENT_LOSS)
		return &replay->nobody;
	if (event->tid == NO_THREAD || !is_in_order(event, replay->thread, is_operation)) {
		wire_fail(&replay->reader.wire, "a thread's events are out of order");
		return NULL;
	}
	if (kind != EVENT_ATTACHED)
		return replay->thread;
	if (replay->threads.count == RECORDING_MAX_THREADS) {
		wire_fail(&replay->reader.wire, "there are more threads than the limit");
		return NULL;
	}
	replay->thread = xcalloc(1, sizeof *replay->thread);
	replay->thread->tid = event->tid;
	map_put(&replay->threads, (uint64_t)event->tid, replay->thread);
	return replay->thread;
}

static void check_event(struct replay *replay)
{
	const struct event *event = &replay->event;

	if (event->kind == EVENT_SUPERSEDED &&
	    (event->former_tid == event->tid ||
	     !map_get(&replay->threads, (uint64_t)event->former_tid)))
		wire_fail(&replay->reader.wire, "an unknown thread calls execve");
	if (event_is(event, EVENT_NEEDS_STACK) &&
	    !(replay->source.has_stack && replay->source.stack.count))
		wire_fail(&replay->reader.wire, "a page fault or a sample has no stack");
}

static void end_event(struct replay *replay)
{
	const struct event *event = &replay->event;

	if (!event_is(event, EVENT_ENDS_THREAD) && event->kind != EVENT_SUPERSEDED)
		return;
	replay->held_size -= replay->thread->held_size;
	free(map_remove(&replay->threads, (uint64_t)event->tid));
	replay->thread = NULL;
	if (event->kind != EVENT_SUPERSEDED)
		return;
	replay->thread = map_remove(&replay->threads, (uint64_t)event->former_tid);
	replay->thread->tid = event->tid;
	map_put(&replay->threads, (uint64_t)event->tid, replay->thread);
}

/* Tracing ends here for every thread, or, unless DETACHES, only for the calls that are running. */
static void leave_threads(struct replay *replay, uint64_t moment_ns, bool detaches,
			  struct sink *sink)
{
	struct recorded_source nothing;
	struct event event = {
		.monotonic_ns = moment_ns,
		.realtime_ns = replay->event.realtime_ns - replay->event.monotonic_ns + moment_ns,
		.source = &nothing.source,
	};

	recorded_source_init(&nothing);
	MAP_FOR_EACH(&replay->threads, struct thread, thread) {
		struct call *call = &thread->storage.call;

		nothing.name = &thread->name;
		event.tid = thread->tid;
		event.abi = thread->abi;
		if (thread->in_call && thread->call_wanted) {
			call->state = CALL_DETACHED;
			call->wall_ns = moment_ns - min_u64(call->entered_ns, moment_ns);
			event.kind = EVENT_CALL_EXIT;
			event.call = call;
			sink->accept(sink, &event);
		}
		event.kind = EVENT_DETACHED;
		if (detaches)
			sink->accept(sink, &event);
	}
}

static bool is_past_end(struct replay *replay, const struct selection *selection)
{
	const struct event *event = &replay->event;

	if (!replay->leave_ns)
		replay->leave_ns =
			event->monotonic_ns + selection_end_offset(selection, event->realtime_ns);
	return event->monotonic_ns > replay->leave_ns;
}

static void count_held(struct replay *replay, struct thread *thread)
{
	uint64_t taken_size = replay->source.taken_size;

	if (taken_size <= thread->held_size)
		return;
	replay->held_size += taken_size - thread->held_size;
	thread->held_size = taken_size;
}

static bool is_over(const struct replay *replay)
{
	return replay->ended || replay->has_left || replay->held_size > MAX_HELD_SIZE;
}

static void read_head(struct replay *replay)
{
	struct wire *wire = &replay->reader.wire;

	if (wire->has_lengths && !replay->has_head)
		replay->event = (struct event){.source = &replay->source.source};
	replay->has_head = true;
	event_get_head(wire, &replay->event);
}

static void replay_event(struct replay *replay, enum event_kind kind, bool is_operation,
			 const struct selection *selection, struct sink *sink)
{
	struct wire *wire = &replay->reader.wire;
	struct event *event = &replay->event;

	read_head(replay);
	event->kind = kind;
	if ((selection->duration_ns || selection->until.kind) && !wire->fault &&
	    is_past_end(replay, selection)) {
		leave_threads(replay, replay->leave_ns, true, sink);
		replay->has_left = true;
		return;
	}

	struct thread *thread = find_thread(replay, is_operation);
	if (!thread)
		return;
	thread->abi = event->abi;
	replay->last_ns = max_u64(replay->last_ns, event->monotonic_ns);
	if (is_operation)
		event_get_operation(wire, event, &replay->operation, &replay->glossary);
	else
		event_get_details(wire, event, &thread->storage, &replay->glossary);
	recorded_source_load(&replay->source, wire, &replay->glossary, &thread->name);
	check_event(replay);
	if (wire->fault)
		return;

	if (is_operation) {
		if (kind == EVENT_CALL_EXIT || selection_wants_entry(selection, event))
			sink->accept(sink, event);
	} else if (kind == EVENT_CALL_ENTRY || kind == EVENT_CALL_EXIT) {
		thread->in_call = kind == EVENT_CALL_ENTRY;
		if (thread->in_call)
			thread->call_wanted = selection_wants_entry(selection, event);
		if (thread->call_wanted)
			sink->accept(sink, event);
		count_held(replay, thread);
	} else {
		sink->accept(sink, event);
		count_held(replay, thread);
		end_event(replay);
	}
}

static void free_replay(struct replay *replay)
{
	block_reader_release(&replay->reader);
	settings_record_release(&replay->settings);
	glossary_reader_release(&replay->glossary);
	recorded_source_release(&replay->source);
	map_release(&replay->threads, free);
	free(replay);
}

static bool read_settings(struct replay *replay)
{
	enum block_result result = block_read(&replay->reader);

	if (result == BLOCK_NO_MORE)
		block_reader_say_incomplete(&replay->reader);
	if (result != BLOCK_READ)
		return false;
	settings_record_get(&replay->reader.wire, &replay->settings);
	if (replay->reader.wire.fault)
		block_reader_say_damaged(&replay->reader, replay->reader.wire.fault);
	return !replay->reader.wire.fault;
}

struct replay *replay_open(int fd, const char *name, struct recording_settings *settings)
{
	struct replay *replay = xcalloc(1, sizeof *replay);

	recorded_source_init(&replay->source);
	replay->event.source = &replay->source.source;
	if (block_reader_start(&replay->reader, fd, name) && read_settings(replay)) {
		*settings = replay->settings;
		return replay;
	}
	free_replay(replay);
	return NULL;
}

struct replay_position replay_position(const struct replay *replay)
{
	struct stat file;
	bool has_size = fstat(replay->reader.fd, &file) == 0 && S_ISREG(file.st_mode);

	return (struct replay_position){replay->reader.next_offset,
					has_size ? (uint64_t)file.st_size : 0};
}

static void replay_record(struct replay *replay, uint64_t type, const struct selection *selection,
			  struct sink *sink)
{
	struct wire *wire = &replay->reader.wire;

	if (type - RECORD_EVENT < EVENT_KIND_COUNT) {
		replay_event(replay, (enum event_kind)(type - RECORD_EVENT), false, selection,
			     sink);
	} else if (wire->has_lengths && (type == RECORD_SUBMISSION || type == RECORD_COMPLETION)) {
		replay_event(replay, type == RECORD_SUBMISSION ? EVENT_CALL_ENTRY : EVENT_CALL_EXIT,
			     true, selection, sink);
	} else if (type == RECORD_TEXT) {
		glossary_add_text(&replay->glossary, wire);
	} else if (type == RECORD_FRAME) {
		glossary_add_frame(&replay->glossary, wire);
	} else if (type == RECORD_END) {
		replay->ended = true;
	} else if (wire_skip_unknown(wire, "a record has an unknown type")) {
		replay->source.skipped += type != RECORD_CHECKPOINT && type != RECORD_INDEX;
		if (type >= RECORD_EVENT)
			read_head(replay);
	}
}

static void replay_block(struct replay *replay, const struct selection *selection,
			 struct sink *sink)
{
	struct wire *wire = &replay->reader.wire;

	recorded_source_start_block(&replay->source);
	replay->has_head = false;
	for (bool is_first = true; !is_over(replay) && wire_enter_record(wire); is_first = false) {
		uint64_t type = wire_get(wire);

		if (is_first && type != RECORD_CHECKPOINT)
			replay->wants_checkpoint = false;
		else if (is_first && wire->has_lengths && !replay->wants_checkpoint)
			return;
		replay_record(replay, type, selection, sink);
		wire_leave_record(wire);
	}
	/* The file may be a pipe from a run that is still going on. */
	if (sink->flush)
		sink->flush(sink);
}

/* A time of day needs that of the first event, which begins the first block after the texts. */
static uint64_t offset_of(struct replay *replay, struct moment moment)
{
	struct block_reader *reader = &replay->reader;
	struct event first = {0};

	if (moment.kind == MOMENT_FROM_START)
		return moment.ns;
	if (!block_reader_find_last(reader, &(struct block_place){0}))
		return 0;
	while (block_read(reader) == BLOCK_READ && wire_enter_record(&reader->wire)) {
		if (wire_get(&reader->wire) >= RECORD_EVENT) {
			event_get_head(&reader->wire, &first);
			return moment_offset(moment, first.realtime_ns);
		}
	}
	return 0;
}

/* Goes to the last checkpoint before what is selected, if there is one. */
static enum block_result skip_ahead(struct replay *replay, const struct selection *selection,
				    struct sink *sink)
{
	struct block_reader *reader = &replay->reader;
	struct block_place start = {reader->next_offset, reader->block_count};
	struct block_index plan = index_find_start(reader, offset_of(replay, selection->since));
	enum block_result result = BLOCK_READ;

	reader->wire = (struct wire){0};
	if (!plan.count && reader->next_offset != start.offset)
		block_reader_seek(reader, start);
	for (size_t i = 0; i < plan.count && result == BLOCK_READ && !reader->wire.fault; i++) {
		block_reader_seek(reader, plan.entries[i].place);
		result = block_read(reader);
		if (result == BLOCK_READ && i + 1 < plan.count)
			replay_block(replay, selection, sink);
	}
	replay->wants_checkpoint = plan.count;
	free(plan.entries);
	return result;
}

enum replay_result replay_run(struct replay *replay, const struct selection *selection,
			      struct sink *sink)
{
	struct block_reader *reader = &replay->reader;
	/* -P learns from each open what its paths lead to, and the model what its descriptors are.
	 */
	enum block_result result = selection->since.kind && !selection->path_count &&
						   !(sink->needs & NEEDS_DESCRIPTORS)
					   ? skip_ahead(replay, selection, sink)
					   : BLOCK_READ;

	while (result == BLOCK_READ) {
		replay_block(replay, selection, sink);
		if (is_over(replay) || replay->reader.wire.fault)
			break;
		result = block_read(&replay->reader);
	}
	/* The calls that were running where the file breaks off may be what the user is after. */
	if (result != BLOCK_READ)
		leave_threads(replay, replay->last_ns, false, sink);

	bool succeeded = sink->finish(sink) && result != BLOCK_BAD && !replay->reader.wire.fault;
	if (replay->reader.wire.fault)
		block_reader_say_damaged(reader, replay->reader.wire.fault);
	if (replay->ended && !replay->reader.wire.fault)
		result = block_reader_check_end(reader);
	if (result == BLOCK_NO_MORE)
		block_reader_say_incomplete(reader);
	if (replay->held_size > MAX_HELD_SIZE) {
		say("%s: in the block at offset %" PRIu64 ", the threads' calls hold more than the "
		    "limit of %" PRIu64 " MiB; try a smaller -s, a filter, or no stacks",
		    reader->name, reader->offset, MAX_HELD_SIZE >> 20);
		succeeded = false;
	}
	if (replay->source.skipped)
		say("%s: %" PRIu64 " records or details from a newer utrace were left out",
		    reader->name, replay->source.skipped);
	if (replay->source.misses)
		say("%s: %" PRIu64
		    " details were not captured, and are left out or shown as addresses",
		    reader->name, replay->source.misses);
	free_replay(replay);
	if (!succeeded || result == BLOCK_BAD)
		return REPLAY_FAILED;
	return result == BLOCK_NO_MORE ? REPLAY_CUT_SHORT : REPLAY_WHOLE;
}
