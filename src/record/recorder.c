#include "record/recorder.h"

#include "abi/names.h"
#include "base/clock.h"
#include "base/diagnostics.h"
#include "base/memory.h"
#include "emit/null.h"
#include "record/blocks.h"
#include "record/event_writer.h"
#include "record/inquiry.h"
#include "record/journal.h"
#include "record/name_watch.h"
#include "record/settings_record.h"

#define BLOCK_TARGET_SIZE ((size_t)256 << 10)
/* How long the name of another process, as in the result of getppid, is taken to hold. */
#define OTHER_NAME_LIFE_NS NS_PER_MS

struct thread {
	struct decoder *decoder;
	struct watched_name name;
	/* An entry waits here while the call's outcome may yet rule it out. */
	bool holds_entry;
	struct event entry;
	struct buffer entry_body;
};

struct recorder {
	struct sink sink;
	const char *name;
	const struct selection *selection;
	bool has_stacks;
	struct inquiry inquiry;
	struct journal journal;
	struct name_watch names;
	struct map threads;

	struct block_writer writer;
	struct glossary_writer glossary;
	struct event previous;
	struct buffer body; /* An event's details and captures. */
	struct buffer block;
	bool failed;
};

static struct recorder *recorder_of(struct sink *sink)
{
	return CONTAINER_OF(sink, struct recorder, sink);
}

static void flush_block(struct sink *sink)
{
	struct recorder *recorder = recorder_of(sink);

	if (recorder->block.length && !recorder->failed) {
		int error = block_write(&recorder->writer, buffer_bytes(&recorder->block));

		if (error)
			say_error(-error, "%s: the recording is incomplete from here on",
				  recorder->name);
		recorder->failed = error != 0;
	}
	recorder->block.length = 0;
}

static void write_event(struct recorder *recorder, struct thread *thread, const struct event *event,
			const struct buffer *body)
{
	struct buffer *record = &recorder->block;

	event_put_head(record, event, &recorder->previous);
	buffer_add(record, body->data, body->length);
	if (thread->name.is_unwritten) {
		wire_put(record, CAPTURE_NAME);
		wire_put_bytes(record, thread->name.name.text, thread->name.name.length);
		thread->name.is_unwritten = false;
	}
	wire_put(record, CAPTURE_END);
}

static void flush_if_full(struct recorder *recorder)
{
	if (recorder->block.length >= BLOCK_TARGET_SIZE)
		flush_block(&recorder->sink);
}

static void write_held_entry(struct recorder *recorder, struct thread *thread)
{
	if (!thread->holds_entry)
		return;
	thread->holds_entry = false;
	write_event(recorder, thread, &thread->entry, &thread->entry_body);
	flush_if_full(recorder);
}

/* False if the event means nothing without a stack, and none can be stored. */
static bool add_stack(struct recorder *recorder, const struct event *event, struct buffer *body)
{
	bool is_needed = event->kind == EVENT_PAGE_FAULT || event->kind == EVENT_SAMPLE;
	bool is_shown = event->kind == EVENT_CALL_ENTRY || event->kind == EVENT_SIGNAL ||
			event->kind == EVENT_GROUP_STOP || event->kind == EVENT_MARKER;

	if (!is_needed && !(is_shown && recorder->has_stacks))
		return true;

	const struct stack *stack = event->source->stack(event->source);
	return (stack && glossary_put_stack(&recorder->glossary, body, stack)) || !is_needed;
}

static void capture(struct recorder *recorder, struct thread *thread, const struct event *event,
		    struct buffer *body)
{
	struct event journaled = *event;

	body->length = 0;
	event_put_details(body, event, &recorder->glossary);
	journaled.source = &recorder->journal.source;
	journal_begin(&recorder->journal, event, body);
	inquire(&recorder->inquiry, thread->decoder, &journaled);
	journal_end(&recorder->journal);
}

/* Whether the call is kept. If so, its entry has been written. */
static bool settle_call(struct recorder *recorder, struct thread *thread, const struct call *call)
{
	if (thread->holds_entry && !selection_wants_outcome(recorder->selection, call)) {
		thread->holds_entry = false;
		return false;
	}
	write_held_entry(recorder, thread);
	return true;
}

static bool is_selected(struct recorder *recorder, struct thread *thread, const struct event *event)
{
	if (event->kind == EVENT_CALL_EXIT)
		return settle_call(recorder, thread, event->call);
	if (event->kind == EVENT_SIGNAL || event->kind == EVENT_GROUP_STOP)
		return selection_wants_signal(recorder->selection, event->signal.number);
	return true;
}

static void record_event(struct recorder *recorder, struct thread *thread,
			 const struct event *event)
{
	bool is_held = event->kind == EVENT_CALL_ENTRY &&
		       selection_depends_on_outcome(recorder->selection);
	struct buffer *body = is_held ? &thread->entry_body : &recorder->body;
	bool is_kept = is_selected(recorder, thread, event);

	/* A decoder sees the end of each call that it has begun. */
	if (is_kept || event->kind == EVENT_CALL_EXIT)
		capture(recorder, thread, event, body);
	if (name_watch_update(&recorder->names, &thread->name, event))
		journal_forget_names(&recorder->journal);
	if (!is_kept || !add_stack(recorder, event, body))
		return;
	if (is_held) {
		thread->holds_entry = true;
		thread->entry = *event;
	} else {
		write_event(recorder, thread, event, body);
	}
}

static void free_thread(void *pointer)
{
	struct thread *thread = pointer;

	decoder_free(thread->decoder);
	buffer_release(&thread->entry_body);
	free(thread);
}

static void add_thread(struct recorder *recorder, pid_t tid)
{
	struct thread *thread = xcalloc(1, sizeof *thread);

	thread->decoder = decoder_new(null_emitter_new());
	map_put(&recorder->threads, (uint64_t)tid, thread);
	if (recorder->threads.count > RECORDING_MAX_THREADS) {
		flush_block(&recorder->sink);
		say("%s: the recording is incomplete from here on: there are over %d threads",
		    recorder->name, RECORDING_MAX_THREADS);
		recorder->failed = true;
	}
}

static void accept_event(struct sink *sink, const struct event *event)
{
	struct recorder *recorder = recorder_of(sink);
	uint64_t tid = (uint64_t)event->tid;
	struct thread *successor = NULL;

	if (recorder->failed)
		return;
	if (event->kind == EVENT_ATTACHED)
		add_thread(recorder, event->tid);
	if (event->kind == EVENT_SUPERSEDED) {
		successor = map_remove(&recorder->threads, (uint64_t)event->former_tid);
		if (!successor)
			return;
		write_held_entry(recorder, successor);
	}

	struct thread *thread = map_get(&recorder->threads, tid);
	record_event(recorder, thread, event);
	flush_if_full(recorder);

	if (successor) {
		map_put(&recorder->threads, tid, successor);
		free_thread(thread);
	} else if (event->kind == EVENT_EXITED || event->kind == EVENT_KILLED ||
		   event->kind == EVENT_DETACHED) {
		free_thread(map_remove(&recorder->threads, tid));
	}
}

static bool finish_recording(struct sink *sink)
{
	struct recorder *recorder = recorder_of(sink);

	wire_put(&recorder->block, RECORD_END);
	flush_block(sink);
	if (recorder->glossary.overflowed)
		say("%s: some names and frames were left out: there are too many different ones",
		    recorder->name);

	bool whole = !recorder->failed;
	block_writer_release(&recorder->writer);
	glossary_writer_release(&recorder->glossary);
	journal_release(&recorder->journal);
	buffer_release(&recorder->block);
	buffer_release(&recorder->body);
	map_release(&recorder->threads, free_thread);
	free(recorder);
	return whole;
}

static int start_file(struct recorder *recorder, int fd, const struct recording_settings *settings)
{
	AUTO_BUFFER struct buffer record = {0};
	int error = block_writer_start(&recorder->writer, fd);

	settings_record_put(&record, settings);
	return error ? error : block_write(&recorder->writer, buffer_bytes(&record));
}

static bool hides_renaming(const struct recording_settings *settings)
{
	static const char *const calls[] = {"execve", "execveat", "prctl", "write"};

	for (size_t i = 0; i < ARRAY_LENGTH(calls); i++) {
		if (recording_omits_call(settings, ABI_NATIVE,
					 (uint64_t)syscall_number_by_name(ABI_NATIVE, calls[i])))
			return true;
	}
	return settings->filtered_by_file;
}

struct sink *recorder_new(int fd, const char *name, const struct recording_settings *settings,
			  const struct recording_extras *extras)
{
	struct recorder *recorder = xcalloc(1, sizeof *recorder);

	*recorder = (struct recorder){
		.sink = {accept_event, flush_block, finish_recording, NULL},
		.name = name,
		.selection = extras->selection,
		.has_stacks = settings->has_stacks,
		.inquiry = {{.string_limit = settings->string_limit,
			     .fd_details = settings->fd_details,
			     .pid_details = settings->pid_details,
			     .new_namespaces = settings->has_new_namespaces},
			    extras->dumped_reads,
			    extras->dumped_writes},
		.names.is_blind = extras->shows_names || hides_renaming(settings),
		.glossary.records = &recorder->block,
	};
	journal_init(&recorder->journal, extras->shows_names ? 0 : OTHER_NAME_LIFE_NS);

	int error = start_file(recorder, fd, settings);
	if (error)
		die_error(-error, "%s", name);
	return &recorder->sink;
}
