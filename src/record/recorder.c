#include "record/recorder.h"

#include "base/clock.h"
#include "base/diagnostics.h"
#include "base/memory.h"
#include "emit/null.h"
#include "record/event_writer.h"
#include "record/fact_cache.h"
#include "record/file_writer.h"
#include "record/inquiry.h"
#include "record/name_watch.h"

/* A block that is not full is written after this long. */
#define BLOCK_INTERVAL_NS (250 * NS_PER_MS)

struct kept_event {
	struct event event; /* Its pointers are void. */
	struct captured captured;
};

enum entry_state {
	ENTRY_NONE,
	ENTRY_HELD, /* The call's outcome may yet rule it out. */
	ENTRY_WRITTEN,
};

struct thread {
	struct decoder *decoder;
	struct watched_name name;
	struct kept_event attached, entry; /* A checkpoint states these again. */
	enum entry_state entry_state;
};

struct recorder {
	struct sink sink;
	bool has_stacks;
	struct inquiry inquiry;
	struct fact_cache facts;
	struct name_watch names;
	struct file_writer file;
	struct kept_event other;
	uint64_t due_ns; /* Before this, a block is written only when it is full. */
};

static struct recorder *recorder_of(struct sink *sink)
{
	return CONTAINER_OF(sink, struct recorder, sink);
}

static uint64_t end_block_if_due(struct sink *sink, uint64_t now_ns)
{
	struct recorder *recorder = recorder_of(sink);

	if (!recorder->file.block_events)
		return 0;
	if (now_ns < recorder->due_ns)
		return recorder->due_ns;
	file_writer_end_block(&recorder->file);
	recorder->due_ns = now_ns + BLOCK_INTERVAL_NS;
	return 0;
}

static void write_event(struct recorder *recorder, struct thread *thread,
			const struct kept_event *kept)
{
	file_writer_add(&recorder->file, &kept->event, &kept->captured,
			thread->name.is_unwritten ? &thread->name.name : NULL);
	thread->name.is_unwritten = false;
	if (kept == &thread->entry)
		thread->entry_state = ENTRY_WRITTEN;
}

/* As if all had been attached at the start, from which a replay counts its times. */
static void restate_threads(struct recorder *recorder)
{
	struct file_writer *file = &recorder->file;

	MAP_FOR_EACH(recorder->sink.threads, struct traced_thread, traced) {
		struct thread *thread = sink_slot(&recorder->sink, traced);
		struct event *attached = &thread->attached.event;

		attached->tid = thread->entry.event.tid = traced->tid;
		attached->realtime_ns -= attached->monotonic_ns - file->first_ns;
		attached->monotonic_ns = file->first_ns;
		file_writer_add(file, attached, &thread->attached.captured, &thread->name.name);
		if (thread->entry_state == ENTRY_WRITTEN)
			file_writer_add(file, &thread->entry.event, &thread->entry.captured, NULL);
	}
	file_writer_end_checkpoint(file);
}

/* False if the event means nothing without a stack, and none can be stored. */
static bool add_stack(struct recorder *recorder, const struct event *event, struct records *body)
{
	bool is_needed = event_is(event, EVENT_NEEDS_STACK);

	if (!is_needed && !(event_is(event, EVENT_SHOWS_STACK) && recorder->has_stacks))
		return true;

	const struct stack *stack = event->source->stack(event->source);
	return (stack && glossary_put_stack(&recorder->file.glossary, body, stack)) || !is_needed;
}

static void capture(struct recorder *recorder, struct thread *thread, const struct event *event,
		    struct kept_event *kept)
{
	struct journal *journal = &recorder->file.journal;

	records_clear(&kept->captured.records);
	event_put_details(&kept->captured.records, event, &recorder->file.glossary);
	kept->event = *event;
	kept->event.source = &journal->source;
	journal_begin(journal, event, &kept->captured);
	inquire(&recorder->inquiry, thread->decoder, &kept->event);
	journal_end(journal);
}

/* Writes or drops the entry that has waited for this exit. Returns whether the call is kept. */
static bool settle_call(struct recorder *recorder, struct thread *thread, const struct event *exit)
{
	bool is_kept = thread->entry_state == ENTRY_WRITTEN || exit->is_selected;

	if (is_kept && thread->entry_state == ENTRY_HELD)
		write_event(recorder, thread, &thread->entry);
	thread->entry_state = ENTRY_NONE;
	return is_kept;
}

static void record_event(struct recorder *recorder, struct thread *thread,
			 const struct event *event)
{
	struct kept_event *kept = event->kind == EVENT_CALL_ENTRY ? &thread->entry
				  : event->kind == EVENT_ATTACHED ? &thread->attached
								  : &recorder->other;
	bool is_kept = event->kind != EVENT_CALL_EXIT || settle_call(recorder, thread, event);
	struct event cached = *event;

	fact_cache_attend(&recorder->facts, event);
	cached.source = &recorder->facts.source;
	if (is_kept)
		capture(recorder, thread, &cached, kept);
	if (!event_is_operation(event))
		name_watch_update(&recorder->names, &thread->name, &cached);
	if (!is_kept || !add_stack(recorder, event, &kept->captured.records))
		return;
	if (kept == &thread->entry && event->awaits_outcome)
		thread->entry_state = ENTRY_HELD;
	else
		write_event(recorder, thread, kept);
}

static void add_thread(struct recorder *recorder, struct thread *thread)
{
	thread->decoder = decoder_new(null_emitter_new());
	if (recorder->sink.threads->count > RECORDING_MAX_THREADS) {
		file_writer_end_block(&recorder->file);
		say("%s: the recording is incomplete from here on: there are over %d threads",
		    recorder->file.name, RECORDING_MAX_THREADS);
		recorder->file.failed = true;
	}
}

static void accept_event(struct sink *sink, const struct event *event)
{
	struct recorder *recorder = recorder_of(sink);
	struct thread *thread = sink_slot(sink, event->thread);

	if (recorder->file.failed ||
	    !(event->is_selected || event_is(event, EVENT_CHANGES_STATE | EVENT_IS_ACTIVITY)))
		return;
	if (event->kind == EVENT_ATTACHED || (event_is_operation(event) && !thread->decoder)) {
		add_thread(recorder, thread);
	} else if (event->kind == EVENT_SUPERSEDED) {
		/* The entry is of the former tid, and the event is the leader's. */
		if (thread->entry_state == ENTRY_HELD)
			write_event(recorder, thread, &thread->entry);
		thread = sink_slot(sink, event->thread->ousted);
	} else if (file_writer_begin_checkpoint(&recorder->file)) {
		restate_threads(recorder);
	}
	record_event(recorder, thread, event);
}

static void release_event(struct kept_event *kept)
{
	records_release(&kept->captured.records);
	buffer_release(&kept->captured.facts);
}

static void forget_thread(UNUSED struct sink *sink, void *slot)
{
	struct thread *thread = slot;

	decoder_free(thread->decoder);
	release_event(&thread->attached);
	release_event(&thread->entry);
}

static bool finish_recording(struct sink *sink)
{
	struct recorder *recorder = recorder_of(sink);
	bool is_whole = file_writer_finish(&recorder->file);

	fact_cache_release(&recorder->facts);
	release_event(&recorder->other);
	free(recorder);
	return is_whole;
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
			 .slot_size = sizeof(struct thread),
			 /* A snapshot has a sample of each running thread, unasked. */
			 .needs = NEEDS_UNSELECTED | NEEDS_OPERANDS | NEEDS_OPERATIONS |
				  extras->needs},

		.has_stacks = settings->has_stacks,
		.inquiry = {{.string_limit = settings->string_limit,
			     .fd_details = settings->fd_details,
			     .pid_details = settings->pid_details,
			     .omits_environment = settings->omits_environment,
			     .is_for_recording = true,
			     .extended = settings->has_more,
			     .new_namespaces = settings->has_new_namespaces},
			    extras->dumped_reads,
			    extras->dumped_writes},
		.names.is_blind =
			extras->shows_names || hides_any(settings, "execve,execveat,prctl,write"),

	};

	fact_cache_init(&recorder->facts, settings->follows_forks, !hides_any(settings, "all"),
			!extras->shows_names);

	file_writer_start(&recorder->file, fd, name, settings);
	return &recorder->sink;
}
