#include "record/recorder.h"

#include "base/clock.h"
#include "base/diagnostics.h"
#include "base/memory.h"
#include "emit/null.h"
#include "record/blocks.h"
#include "record/event_writer.h"
#include "record/fact_cache.h"
#include "record/inquiry.h"
#include "record/journal.h"
#include "record/name_watch.h"
#include "record/settings_record.h"

/* A block ends at the first of these. Smaller ones compress worse. */
#define BLOCK_TARGET_SIZE ((size_t)1 << 20)
#define BLOCK_TARGET_EVENTS 16384
#define BLOCK_INTERVAL_NS (250 * NS_PER_MS)

struct thread {
	struct decoder *decoder;
	struct watched_name name;
	/* An entry waits here while the call's outcome may yet rule it out. */
	bool holds_entry;
	struct event entry;
	struct records entry_body;
};

struct recorder {
	struct sink sink;
	const char *name;
	const struct selection *selection;
	bool has_stacks;
	struct inquiry inquiry;
	struct journal journal;
	struct fact_cache facts;
	struct name_watch names;

	struct block_writer writer;
	struct glossary_writer glossary;
	struct event previous;
	struct records body; /* An event's details and captures. */
	struct records block;
	size_t block_events;
	uint64_t due_ns; /* Before this, a block is written only when it is full. */
	bool failed;
};

static struct recorder *recorder_of(struct sink *sink)
{
	return CONTAINER_OF(sink, struct recorder, sink);
}

static void end_block(struct recorder *recorder)
{
	if (records_size(&recorder->block) && !recorder->failed) {
		int error = block_write(&recorder->writer, &recorder->block);

		if (error)
			say_error(-error, "%s: the recording is incomplete from here on",
				  recorder->name);
		recorder->failed = error != 0;
	}
	records_clear(&recorder->block);
	recorder->block_events = 0;
	journal_start_block(&recorder->journal);
}

static uint64_t end_block_if_due(struct sink *sink, uint64_t now_ns)
{
	struct recorder *recorder = recorder_of(sink);

	if (!recorder->block_events)
		return 0;
	if (now_ns < recorder->due_ns)
		return recorder->due_ns;
	end_block(recorder);
	recorder->due_ns = now_ns + BLOCK_INTERVAL_NS;
	return 0;
}

static void write_event(struct recorder *recorder, struct thread *thread, const struct event *event,
			const struct records *body)
{
	struct records *record = &recorder->block;

	event_put_head(record, event, &recorder->previous);
	records_append(record, body);
	if (thread->name.is_unwritten) {
		wire_put(record, CAPTURE_NAME);
		wire_put_bytes(record, thread->name.name.text, thread->name.name.length);
		thread->name.is_unwritten = false;
	}
	wire_put(record, CAPTURE_END);
	recorder->block_events++;
}

static void end_block_if_full(struct recorder *recorder)
{
	if (recorder->block_events >= BLOCK_TARGET_EVENTS ||
	    records_size(&recorder->block) >= BLOCK_TARGET_SIZE)
		end_block(recorder);
}

static void write_held_entry(struct recorder *recorder, struct thread *thread)
{
	if (!thread->holds_entry)
		return;
	thread->holds_entry = false;
	write_event(recorder, thread, &thread->entry, &thread->entry_body);
	end_block_if_full(recorder);
}

/* False if the event means nothing without a stack, and none can be stored. */
static bool add_stack(struct recorder *recorder, const struct event *event, struct records *body)
{
	bool is_needed = event_is(event, EVENT_NEEDS_STACK);

	if (!is_needed && !(event_is(event, EVENT_SHOWS_STACK) && recorder->has_stacks))
		return true;

	const struct stack *stack = event->source->stack(event->source);
	return (stack && glossary_put_stack(&recorder->glossary, body, stack)) || !is_needed;
}

static void capture(struct recorder *recorder, struct thread *thread, const struct event *event,
		    struct records *body)
{
	struct event journaled = *event;

	records_clear(body);
	event_put_details(body, event, &recorder->glossary);
	journaled.source = &recorder->journal.source;
	journal_begin(&recorder->journal, event, body, body == &recorder->body);
	inquire(&recorder->inquiry, thread->decoder, &journaled);
	journal_end(&recorder->journal);
}

/* For an exit, also writes or drops the entry that has waited for it. */
static bool is_kept(struct recorder *recorder, struct thread *thread, const struct event *event)
{
	if (event->kind != EVENT_CALL_EXIT)
		return event->is_selected || event_is(event, EVENT_ENDS_THREAD);
	if (thread->holds_entry && !event->is_selected) {
		thread->holds_entry = false;
		return false;
	}
	write_held_entry(recorder, thread);
	return true;
}

static void record_event(struct recorder *recorder, struct thread *thread,
			 const struct event *event)
{
	bool is_held = event->kind == EVENT_CALL_ENTRY &&
		       selection_depends_on_outcome(recorder->selection);
	struct records *body = is_held ? &thread->entry_body : &recorder->body;
	bool keeps = is_kept(recorder, thread, event);
	struct event cached = *event;

	fact_cache_attend(&recorder->facts, event);
	cached.source = &recorder->facts.source;
	if (keeps)
		capture(recorder, thread, &cached, body);
	name_watch_update(&recorder->names, &thread->name, &cached);
	if (!keeps || !add_stack(recorder, event, body))
		return;
	if (is_held) {
		thread->holds_entry = true;
		thread->entry = *event;
	} else {
		write_event(recorder, thread, event, body);
	}
}

static void forget_thread(UNUSED struct sink *sink, void *slot)
{
	struct thread *thread = slot;

	decoder_free(thread->decoder);
	records_release(&thread->entry_body);
}

static void add_thread(struct recorder *recorder, struct thread *thread)
{

	thread->decoder = decoder_new(null_emitter_new());

	if (recorder->sink.threads->count > RECORDING_MAX_THREADS) {
		end_block(recorder);
		say("%s: the recording is incomplete from here on: there are over %d threads",
		    recorder->name, RECORDING_MAX_THREADS);
		recorder->failed = true;
	}
}

static void accept_event(struct sink *sink, const struct event *event)
{
	struct recorder *recorder = recorder_of(sink);
	struct thread *thread = sink_slot(sink, event->thread);

	if (recorder->failed)
		return;
	if (event->kind == EVENT_ATTACHED)
		add_thread(recorder, thread);
	if (event->kind == EVENT_SUPERSEDED) {
		/* The entry is of the former tid, and the event of the leader. */
		write_held_entry(recorder, thread);
		thread = sink_slot(sink, event->thread->ousted);
	}
	record_event(recorder, thread, event);
	end_block_if_full(recorder);
}

static bool finish_recording(struct sink *sink)
{
	struct recorder *recorder = recorder_of(sink);

	wire_put(&recorder->block, RECORD_END);
	end_block(recorder);
	if (recorder->glossary.overflowed)
		say("%s: some names and frames were left out: there are too many different ones",
		    recorder->name);

	bool whole = !recorder->failed;
	block_writer_release(&recorder->writer);
	glossary_writer_release(&recorder->glossary);
	journal_release(&recorder->journal);
	fact_cache_release(&recorder->facts);
	records_release(&recorder->block);
	records_release(&recorder->body);

	free(recorder);
	return whole;
}

static int start_file(struct recorder *recorder, int fd, const struct recording_settings *settings)
{
	int error = block_writer_start(&recorder->writer, fd);

	settings_record_put(&recorder->block, settings);
	if (!error)
		error = block_write(&recorder->writer, &recorder->block);
	records_clear(&recorder->block);
	return error;
}

static bool hides_any(const struct recording_settings *settings, const char *calls)
{
	struct syscall_set set;

	syscall_set_parse(&set, calls);
	for (unsigned number = 0; number < FIRST_INNER_ROW; number++) {
		if (syscall_set_has(&set, settings->native_abi, number) &&
		    recording_omits_call(settings, settings->native_abi, number))
			return true;
	}
	return settings->filtered_by_file;
}

struct sink *recorder_new(int fd, const char *name, const struct recording_settings *settings,
			  const struct recording_extras *extras)
{
	struct recorder *recorder = xcalloc(1, sizeof *recorder);

	*recorder = (struct recorder){
		.sink = {.accept = accept_event,
			 .finish = finish_recording,
			 .wake = end_block_if_due,
			 .forget = forget_thread,
			 .slot_size = sizeof(struct thread)},
		.name = name,
		.selection = extras->selection,
		.has_stacks = settings->has_stacks,
		.inquiry = {{.string_limit = settings->string_limit,
			     .fd_details = settings->fd_details,
			     .pid_details = settings->pid_details,
			     .omits_environment = settings->omits_environment,
			     .new_namespaces = settings->has_new_namespaces},
			    extras->dumped_reads,
			    extras->dumped_writes},
		.names.is_blind =
			extras->shows_names || hides_any(settings, "execve,execveat,prctl,write"),
		.glossary.records = &recorder->block,
	};
	journal_init(&recorder->journal);
	fact_cache_init(&recorder->facts, settings->follows_forks, !hides_any(settings, "all"),
			!extras->shows_names);

	int error = start_file(recorder, fd, settings);
	if (error)
		die_error(-error, "%s", name);
	return &recorder->sink;
}
