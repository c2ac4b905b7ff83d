#include "record/replay.h"

#include "base/diagnostics.h"
#include "base/map.h"
#include "base/memory.h"
#include "record/blocks.h"
#include "record/event_reader.h"
#include "record/recorded_source.h"
#include "record/settings_record.h"

#include <inttypes.h>

struct thread {
	struct event_storage storage;
	struct thread_name name;
	bool in_call;
	bool call_wanted;
};

struct replay {
	struct block_reader reader;
	struct wire wire;
	struct recording_settings settings;
	struct glossary_reader glossary;
	struct recorded_source source;
	struct map threads;
	struct event event;    /* The last one. */
	struct thread *thread; /* Its thread, or NULL. */
	bool ended;
};

/* Sinks rely on the order that event.h promises, so a file must not be able to break it. */
static bool is_in_order(enum event_kind kind, const struct thread *thread)
{
	if (kind == EVENT_ATTACHED)
		return !thread;
	return thread && (thread->in_call == (kind == EVENT_CALL_EXIT) || kind == EVENT_SWITCH ||
			  kind == EVENT_LOSS);
}

/* Reads up to the event's details, and finds or makes its thread. NULL if that fails. */
static struct thread *begin_event(struct replay *replay, enum event_kind kind)
{
	struct event *event = &replay->event;
	pid_t previous_tid = event->tid;

	event->kind = kind;
	event_get_head(&replay->wire, event);
	if (event->tid != previous_tid || !replay->thread)
		replay->thread = map_get(&replay->threads, (uint64_t)event->tid);
	if (!is_in_order(kind, replay->thread)) {
		wire_fail(&replay->wire, "a thread's events are out of order");
		return NULL;
	}
	if (kind != EVENT_ATTACHED)
		return replay->thread;
	if (replay->threads.count == RECORDING_MAX_THREADS) {
		wire_fail(&replay->wire, "there are more threads than the limit");
		return NULL;
	}
	replay->thread = xcalloc(1, sizeof *replay->thread);
	map_put(&replay->threads, (uint64_t)event->tid, replay->thread);
	return replay->thread;
}

static void check_event(struct replay *replay)
{
	const struct event *event = &replay->event;

	if (event->kind == EVENT_SUPERSEDED &&
	    (event->former_tid == event->tid ||
	     !map_get(&replay->threads, (uint64_t)event->former_tid)))
		wire_fail(&replay->wire, "an unknown thread calls execve");
	if ((event->kind == EVENT_PAGE_FAULT || event->kind == EVENT_SAMPLE) &&
	    !(replay->source.has_stack && replay->source.stack.count))
		wire_fail(&replay->wire, "a page fault or a sample has no stack");
}

static void end_event(struct replay *replay)
{
	const struct event *event = &replay->event;

	if (event->kind != EVENT_EXITED && event->kind != EVENT_KILLED &&
	    event->kind != EVENT_DETACHED && event->kind != EVENT_SUPERSEDED)
		return;
	free(map_remove(&replay->threads, (uint64_t)event->tid));
	replay->thread = NULL;
	if (event->kind == EVENT_SUPERSEDED)
		map_put(&replay->threads, (uint64_t)event->tid,
			map_remove(&replay->threads, (uint64_t)event->former_tid));
}

static void replay_event(struct replay *replay, enum event_kind kind,
			 const struct selection *selection, struct sink *sink)
{
	struct wire *wire = &replay->wire;
	struct event *event = &replay->event;
	struct thread *thread = begin_event(replay, kind);

	if (!thread)
		return;
	event_get_details(wire, event, &thread->storage, &replay->glossary);
	recorded_source_load(&replay->source, wire, &replay->glossary, &thread->name);
	check_event(replay);
	if (wire->fault)
		return;

	if (kind == EVENT_CALL_ENTRY || kind == EVENT_CALL_EXIT) {
		thread->in_call = kind == EVENT_CALL_ENTRY;
		if (thread->in_call)
			thread->call_wanted = selection_wants_entry(selection, event);
		if (thread->call_wanted)
			sink->accept(sink, event);
	} else {
		sink->accept(sink, event);
		end_event(replay);
	}
}

static enum block_result next_block(struct replay *replay)
{
	enum block_result result = block_read(&replay->reader);
	struct bytes contents = buffer_bytes(&replay->reader.contents);

	replay->wire = (struct wire){0};
	if (contents.length)
		replay->wire = (struct wire){contents.data, contents.data + contents.length, NULL};
	return result;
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
	enum block_result result = next_block(replay);

	if (result == BLOCK_NO_MORE)
		block_reader_say_incomplete(&replay->reader);
	if (result != BLOCK_READ)
		return false;
	settings_record_get(&replay->wire, &replay->settings);
	if (replay->wire.fault)
		block_reader_say_damaged(&replay->reader, replay->wire.fault);
	return !replay->wire.fault;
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

static void replay_block(struct replay *replay, const struct selection *selection,
			 struct sink *sink)
{
	struct wire *wire = &replay->wire;

	while (wire->next != wire->end && !replay->ended) {
		uint64_t type = wire_get(wire);

		if (type - RECORD_EVENT <= LAST_RECORDED_EVENT)
			replay_event(replay, (enum event_kind)(type - RECORD_EVENT), selection,
				     sink);
		else if (type == RECORD_TEXT)
			glossary_add_text(&replay->glossary, wire);
		else if (type == RECORD_FRAME)
			glossary_add_frame(&replay->glossary, wire);
		else if (type == RECORD_END)
			replay->ended = true;
		else
			wire_fail(wire, "a record has an unknown type");
	}
	/* The file may be a pipe from a run that is still going on. */
	if (sink->flush)
		sink->flush(sink);
}

bool replay_run(struct replay *replay, const struct selection *selection, struct sink *sink)
{
	const struct block_reader *reader = &replay->reader;
	enum block_result result = BLOCK_READ;

	while (result == BLOCK_READ) {
		replay_block(replay, selection, sink);
		if (replay->ended || replay->wire.fault)
			break;
		result = next_block(replay);
	}

	bool succeeded = sink->finish(sink) && result != BLOCK_BAD && !replay->wire.fault;
	if (replay->wire.fault)
		block_reader_say_damaged(reader, replay->wire.fault);
	if (result == BLOCK_NO_MORE)
		block_reader_say_incomplete(reader);
	if (replay->ended)
		succeeded &= block_reader_check_end(reader);
	if (replay->source.misses)
		say("%s: %" PRIu64
		    " details were not captured, and are left out or shown as addresses",
		    reader->name, replay->source.misses);
	free_replay(replay);
	return succeeded;
}
