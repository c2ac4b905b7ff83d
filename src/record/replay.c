#include "record/replay.h"

#include "abi/names.h"
#include "base/diagnostics.h"
#include "base/map.h"
#include "base/memory.h"
#include "record/blocks.h"
#include "record/recorded_source.h"

#include <inttypes.h>

struct thread {
	struct call call;
	bool in_call;
	bool call_wanted;
};

struct replay {
	struct block_reader reader;
	struct wire wire;
	struct recorded_source source;
	struct map threads;
	uint64_t monotonic_ns;
	uint64_t clock_offset_ns;
	bool ended;
};

static void get_entry(struct wire *wire, struct call *call, uint64_t entered_ns)
{
	*call = (struct call){.state = CALL_RUNNING, .entered_ns = entered_ns};
	call->abi = (enum abi)wire_get_up_to(wire, ABI_COUNT - 1);
	call->number = wire_get_signed(wire);
	call->syscall = syscall_by_number(call->abi, call->number);

	uint64_t selector = wire_get(wire);
	if (selector && call->syscall)
		call->syscall = syscall_inside(call->syscall, selector);

	uint64_t count = wire_get_up_to(wire, SYSCALL_MAX_ARGS);
	for (uint64_t i = 0; i < count; i++)
		call->args[i] = wire_get_signed(wire);
	call->stack_pointer = wire_get(wire);

	AUTO_FREE char *resumed = wire_get_optional_text(wire);
	if (resumed)
		call->resumes = syscall_by_number(
			call->abi, (uint64_t)syscall_number_by_name(call->abi, resumed));
}

static void get_exit(struct wire *wire, struct call *call)
{
	call->state = (enum call_state)wire_get_up_to(wire, CALL_DETACHED);
	call->tampered = (unsigned)wire_get_up_to(wire, UINT8_MAX);
	if (call->state == CALL_RUNNING)
		wire_fail(wire, "a call ends without an outcome");
	if (call->state != CALL_RETURNED)
		return;
	call->result = (int64_t)wire_get_signed(wire);
	call->error = (int)wire_get_up_to(wire, ERRNO_MAX);
	call->wall_ns = wire_get(wire);
	call->system_ns = wire_get(wire);
}

static void get_signal(struct wire *wire, struct event *event)
{
	event->signal.number = (int)wire_get_up_to(wire, UINT8_MAX);
	if (event->kind == EVENT_KILLED) {
		event->signal.core_dumped = wire_get_up_to(wire, 1);
	} else if (event->kind == EVENT_SIGNAL) {
		struct bytes info = wire_get_bytes(wire);

		event->signal.info = info.data;
		if (info.length != SIGINFO_SIZE)
			wire_fail(wire, "a siginfo has the wrong size");
	}
}

static void get_details(struct wire *wire, struct event *event, struct thread *thread)
{
	switch (event->kind) {
	case EVENT_ATTACHED:
		event->attached.origin = (enum thread_origin)wire_get_up_to(wire, ORIGIN_FORKED);
		event->attached.thread_count = (uint32_t)wire_get_up_to(wire, UINT32_MAX);
		break;
	case EVENT_CALL_ENTRY:
		get_entry(wire, &thread->call, event->monotonic_ns);
		event->call = &thread->call;
		break;
	case EVENT_CALL_EXIT:
		get_exit(wire, &thread->call);
		event->call = &thread->call;
		break;
	case EVENT_SIGNAL:
	case EVENT_GROUP_STOP:
	case EVENT_KILLED:
		get_signal(wire, event);
		break;
	case EVENT_EXITED:
		event->exit_status = (int)wire_get_up_to(wire, UINT8_MAX);
		break;
	case EVENT_SUPERSEDED:
		event->former_tid = (pid_t)wire_get_up_to(wire, INT32_MAX);
		break;
	case EVENT_DETACHED:
	default:
		break;
	}
}

/* Sinks rely on the order that event.h promises, so a file must not be able to break it. */
static bool is_in_order(const struct event *event, const struct thread *thread)
{
	if (event->kind == EVENT_ATTACHED)
		return !thread;
	return thread && thread->in_call == (event->kind == EVENT_CALL_EXIT);
}

static void follow_thread(struct replay *replay, const struct event *event, struct thread *thread)
{
	uint64_t tid = (uint64_t)event->tid;

	if (event->kind == EVENT_ATTACHED) {
		map_put(&replay->threads, tid, xcalloc(1, sizeof *thread));
	} else if (event->kind == EVENT_EXITED || event->kind == EVENT_KILLED ||
		   event->kind == EVENT_DETACHED) {
		free(map_remove(&replay->threads, tid));
	} else if (event->kind == EVENT_SUPERSEDED) {
		struct thread *former = map_get(&replay->threads, (uint64_t)event->former_tid);

		if (!former || former == thread) {
			wire_fail(&replay->wire, "an unknown thread calls execve");
			return;
		}
		map_put(&replay->threads, tid,
			map_remove(&replay->threads, (uint64_t)event->former_tid));
		free(thread);
	}
}

static void replay_event(struct replay *replay, const struct selection *selection,
			 struct sink *sink)
{
	struct wire *wire = &replay->wire;
	struct event event = {.source = &replay->source.source};

	event.kind = (enum event_kind)wire_get_up_to(wire, EVENT_ABI_CHANGED);
	event.tid = (pid_t)wire_get_up_to(wire, INT32_MAX);
	event.abi = (enum abi)wire_get_up_to(wire, ABI_COUNT - 1);
	event.monotonic_ns = replay->monotonic_ns += wire_get_signed(wire);
	replay->clock_offset_ns += wire_get_signed(wire);
	event.realtime_ns = event.monotonic_ns + replay->clock_offset_ns;
	event.instruction_pointer = wire_get(wire);

	struct thread *thread = map_get(&replay->threads, (uint64_t)event.tid);
	if (!is_in_order(&event, thread)) {
		wire_fail(wire, "a thread's events are out of order");
		return;
	}
	get_details(wire, &event, thread);
	recorded_source_load(&replay->source, wire);
	if (wire->fault)
		return;

	bool wanted = true;
	if (event.kind == EVENT_CALL_ENTRY || event.kind == EVENT_CALL_EXIT) {
		thread->in_call = event.kind == EVENT_CALL_ENTRY;
		if (thread->in_call)
			thread->call_wanted = selection_wants_entry(selection, &event);
		wanted = thread->call_wanted;
	} else {
		follow_thread(replay, &event, thread);
	}
	if (wanted && !wire->fault)
		sink->accept(sink, &event);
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
	recorded_source_release(&replay->source);
	map_release(&replay->threads, free);
	free(replay);
}

static bool read_settings(struct replay *replay, struct recording_settings *settings)
{
	struct wire *wire = &replay->wire;
	enum block_result result = next_block(replay);

	if (result == BLOCK_NO_MORE)
		block_reader_say_damaged(&replay->reader,
					 "the file ends before its first block does");
	if (result != BLOCK_READ)
		return false;
	if (wire_get(wire) != RECORD_SETTINGS)
		wire_fail(wire, "the settings are missing");
	settings->string_limit = (uint32_t)wire_get_up_to(wire, INT32_MAX);
	settings->has_stacks = wire_get_up_to(wire, 1);
	settings->stack_detail = (enum stack_detail)wire_get_up_to(wire, STACK_INLINE);
	settings->follows_forks = wire_get_up_to(wire, 1);
	settings->has_command = wire_get_up_to(wire, 1);
	settings->process_count = (uint32_t)wire_get_up_to(wire, UINT32_MAX);
	if (wire->fault)
		block_reader_say_damaged(&replay->reader, wire->fault);
	return !wire->fault;
}

struct replay *replay_open(int fd, const char *name, struct recording_settings *settings)
{
	struct replay *replay = xcalloc(1, sizeof *replay);

	recorded_source_init(&replay->source);
	if (block_reader_start(&replay->reader, fd, name) && read_settings(replay, settings))
		return replay;
	free_replay(replay);
	return NULL;
}

static void replay_block(struct replay *replay, const struct selection *selection,
			 struct sink *sink)
{
	struct wire *wire = &replay->wire;

	while (wire->next != wire->end && !replay->ended) {
		uint64_t type = wire_get(wire);

		if (type == RECORD_EVENT)
			replay_event(replay, selection, sink);
		else if (type == RECORD_FRAME)
			recorded_source_add_frame(&replay->source, wire);
		else if (type == RECORD_END)
			replay->ended = true;
		else
			wire_fail(wire, "a record has an unknown type");
	}
	/* The file may be a pipe from a run that is still going on. */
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
		say("%s: the recording is incomplete: it breaks off at offset %" PRIu64,
		    reader->name, reader->offset);
	if (replay->source.misses)
		say("%s: %" PRIu64
		    " details were not captured, and are left out or shown as addresses",
		    reader->name, replay->source.misses);
	free_replay(replay);
	return succeeded;
}
