#include "report/timeline/timeline.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/memory.h"
#include "emit/fields.h"
#include "emit/json.h"
#include "report/additions.h"
#include "report/json_events.h"
#include "report/stacks.h"
#include "report/timeline/cpu_track.h"

#include <stdio.h>

/* A call or a signal while it is being described. */
struct draft {
	struct decoder *decoder;
	struct decode_options options;
	struct buffer members;
	struct buffer stack;
	bool in_call;
	struct track origin; /* Of an execve that has taken the leader's id over; else all zero. */
};

struct thread {
	struct track track;
	struct cpu_track cpu;
	struct draft *draft;
	char name[THREAD_NAME_SIZE];
	bool name_is_written;
};

struct timeline {
	struct sink sink;
	const struct trace_format *format;
	struct trace_events file;

	struct buffer scratch;
	uint64_t latest_ns;
};

static struct timeline *timeline_of(struct sink *sink)
{
	return CONTAINER_OF(sink, struct timeline, sink);
}

/* Names */

static void note_name(struct thread *thread, const char *name)
{
	thread->name_is_written &= strcmp(name, thread->name) == 0;
	snprintf(thread->name, sizeof thread->name, "%s", name);
}

/* Left until there is something to show, so that a command is never named after utrace. */
static void write_name(struct timeline *timeline, struct thread *thread)
{
	if (thread->name_is_written)
		return;
	thread->name_is_written = true;
	if (thread->track.id == (uint32_t)thread->track.process)
		trace_events_name_process(&timeline->file, &thread->track, thread->name);
	trace_events_name_track(&timeline->file, &thread->track, thread->name);
	if (cpu_track_is_open(&thread->cpu))
		cpu_track_name(&thread->cpu, &timeline->file, thread->name);
}

/* Slices and instants */

/* As lines of text, since a viewer would spread an object over five rows. */
static void take_stack(struct timeline *timeline, struct draft *draft, const struct event *event)
{
	const struct trace_format *format = timeline->format;
	const struct stack *stack = format_stack_of(format, event);
	struct fields out = json_fields(&draft->stack);

	if (!stack)
		return;
	fields_open(out, "stack", '[');
	for (size_t i = 0; i < stack->count;) {

		struct frame frame = stack_next_frame(stack, &i, format->stack_detail);

		timeline->scratch.length = 0;
		describe_frame(text_fields(&timeline->scratch), NULL, "", &frame);
		field_text(out, NULL, JSON_ONLY, buffer_string(&timeline->scratch));
	}
	fields_close(out, ']');
	describe_stack_end(out, stack);
}

/* Empties the draft. The members are valid until it is used again. */
static struct bytes take_members(struct draft *draft)
{
	buffer_add(&draft->members, draft->stack.data, draft->stack.length);

	struct bytes members = buffer_bytes(&draft->members);
	draft->members.length = draft->stack.length = 0;
	return members;
}

static void add_instant(struct timeline *timeline, struct thread *thread, const struct event *event,
			const char *category, const char *name)
{
	struct trace_item item = {category, name, take_members(thread->draft)};

	write_name(timeline, thread);
	trace_events_add_instant(&timeline->file, &thread->track, &item, event->monotonic_ns);
}

static void begin_call(struct timeline *timeline, struct draft *draft, const struct event *entry)
{
	draft->in_call = true;
	draft->options = format_options_for(timeline->format, entry->call);
	json_add_call_identity(&draft->members, timeline->format, entry);
	decode_entry(draft->decoder, entry, &draft->options);
	take_stack(timeline, draft, entry);
}

static void end_call(struct timeline *timeline, struct thread *thread, const struct event *exit)
{
	const struct call *call = exit->call;
	struct draft *draft = thread->draft;
	/* What lies between the entry and this is utrace's own time. */
	uint64_t start_ns =
		call->state == CALL_RETURNED
			? exit->monotonic_ns - min_u64(call->wall_ns, exit->monotonic_ns)
			: call->entered_ns;

	json_add_call_outcome(&draft->members, timeline->format, draft->decoder, exit);
	timeline->scratch.length = 0;
	format_call_name(&timeline->scratch, call->syscall, call->number);

	struct trace_item item = {"syscall", buffer_string(&timeline->scratch),
				  take_members(draft)};
	if (exit->is_selected) {
		write_name(timeline, thread);
		trace_events_add_slice(&timeline->file,
				       draft->origin.id ? &draft->origin : &thread->track, &item,
				       start_ns, exit->monotonic_ns);
	}
	draft->in_call = false;
	draft->origin = (struct track){0};
}

static void add_signal(struct timeline *timeline, struct thread *thread, const struct event *event)
{
	bool is_stop = event->kind == EVENT_GROUP_STOP;

	if (!is_stop)
		decode_signal(thread->draft->decoder, event, &timeline->format->decode);
	take_stack(timeline, thread->draft, event);
	timeline->scratch.length = 0;
	buffer_add_text(&timeline->scratch, is_stop ? "stopped by " : "");
	format_signal_name(&timeline->scratch, event->signal.number);
	add_instant(timeline, thread, event, is_stop ? "stop" : "signal",
		    buffer_string(&timeline->scratch));
}

static void add_death(struct timeline *timeline, struct thread *thread, const struct event *event)
{
	struct buffer *name = &timeline->scratch;

	if (!format_shows_death(timeline->format, event))
		return;
	name->length = 0;
	if (event->kind == EVENT_EXITED) {
		buffer_printf(name, "exited with %d", event->exit_status);
	} else {
		buffer_add_text(name, "killed by ");
		format_signal_name(name, event->signal.number);
	}
	describe_death(json_fields(&thread->draft->members), event);
	add_instant(timeline, thread, event, "exit", buffer_string(name));
}

static void add_activity(struct timeline *timeline, struct thread *thread,
			 const struct event *event)
{
	const char *name = "sample";

	if (event->kind == EVENT_MARKER)
		name = event->marker->name;
	else if (event->kind == EVENT_PAGE_FAULT)
		name = event->fault.major ? "major fault" : "minor fault";
	describe_activity(json_fields(&thread->draft->members), timeline->format, event);
	take_stack(timeline, thread->draft, event);
	add_instant(timeline, thread, event, event_traits[event->kind].name, name);
}

static void add_switch(struct timeline *timeline, struct thread *thread, const struct event *event)
{
	if (!cpu_track_is_open(&thread->cpu)) {
		cpu_track_open(&thread->cpu, &timeline->file, &thread->track);
		thread->name_is_written = false;
	}
	cpu_track_switch(&thread->cpu, &timeline->file, event);
}

/* It may come during a call, whose draft must be left alone. */
static void add_loss(struct timeline *timeline, struct thread *thread, const struct event *event)
{
	static const char *const names[LOSS_KIND_COUNT] = {"lost switches", "lost page faults",
							   "lost samples", "lost calls"};

	if (event->loss.kind == LOST_SWITCHES)
		thread->cpu.since_ns = 0;
	timeline->scratch.length = 0;
	field_number(json_fields(&timeline->scratch), "count", JSON_ONLY, event->loss.count);

	struct trace_item item = {"loss", names[event->loss.kind],
				  buffer_bytes(&timeline->scratch)};
	trace_events_add_instant(&timeline->file, &thread->track, &item, event->monotonic_ns);
}

/* Threads */

static void add_thread(struct thread *thread, const struct event *attached)
{

	thread->track = (struct track){attached->thread->process, (uint32_t)attached->tid, 0};
	snprintf(thread->name, sizeof thread->name, "%d", attached->tid);
	thread->draft = xcalloc(1, sizeof *thread->draft);
	thread->draft->decoder = decoder_new(json_emitter_new(&thread->draft->members));
}

static void forget_thread(struct sink *sink, void *slot)
{
	struct timeline *timeline = timeline_of(sink);
	struct thread *thread = slot;

	write_name(timeline, thread);
	cpu_track_settle(&thread->cpu, &timeline->file, timeline->latest_ns);
	decoder_free(thread->draft->decoder);
	buffer_release(&thread->draft->members);
	buffer_release(&thread->draft->stack);
	free(thread->draft);
}

/* The execve stays on the track where it began: the leader was in a call of its own then. */
static void supersede(struct timeline *timeline, struct thread *thread, const struct event *event)
{
	struct thread *leader = sink_slot(&timeline->sink, event->thread->ousted);

	if (event->is_selected && !(timeline->format->quiet & QUIET_SUPERSEDED)) {
		field_signed(json_fields(&leader->draft->members), "former_pid", JSON_ONLY,
			     event->former_tid);
		add_instant(timeline, leader, event, "superseded", "superseded by execve");
	}
	if (thread->draft->in_call)
		thread->draft->origin = thread->track;
	/* Tracks are a tid's. */
	SWAP(*thread, *leader);
	SWAP(thread->draft, leader->draft);
}

static void accept_event(struct sink *sink, const struct event *event)
{
	struct timeline *timeline = timeline_of(sink);
	struct thread *thread = sink_slot(sink, event->thread);

	timeline->latest_ns = max_u64(timeline->latest_ns, event->monotonic_ns);
	if (event->kind == EVENT_ATTACHED)
		add_thread(thread, event);
	if (event->thread->name_was_read && *event->thread->identity.name)
		note_name(thread, event->thread->identity.name);
	switch (event->kind) {
	case EVENT_CALL_ENTRY:
		begin_call(timeline, thread->draft, event);
		break;
	case EVENT_CALL_EXIT:
		end_call(timeline, thread, event);
		break;
	case EVENT_SIGNAL:
	case EVENT_GROUP_STOP:
		add_signal(timeline, thread, event);
		break;
	case EVENT_EXITED:
	case EVENT_KILLED:
	case EVENT_DETACHED:
		add_death(timeline, thread, event);
		cpu_track_settle(&thread->cpu, &timeline->file, event->monotonic_ns);
		break;
	case EVENT_SUPERSEDED:
		supersede(timeline, thread, event);
		break;
	case EVENT_MARKER:
	case EVENT_PAGE_FAULT:
	case EVENT_SAMPLE:
		add_activity(timeline, thread, event);
		break;
	case EVENT_SWITCH:
		add_switch(timeline, thread, event);
		break;
	case EVENT_LOSS:
		if (event->tid != NO_THREAD)
			add_loss(timeline, thread, event);
		break;
	case EVENT_ATTACHED:
	case EVENT_ABI_CHANGED:
	case EVENT_WAIT:
	case EVENT_TASK:
		break;
	}
}

static void flush_timeline(struct sink *sink)
{
	trace_events_flush(&timeline_of(sink)->file);
}

static bool finish_timeline(struct sink *sink)
{
	struct timeline *timeline = timeline_of(sink);

	bool succeeded = trace_events_close(&timeline->file);

	buffer_release(&timeline->scratch);
	free(timeline);
	return succeeded;
}

struct sink *timeline_new(const struct trace_format *format, struct output output)
{
	struct timeline *timeline = xcalloc(1, sizeof *timeline);

	*timeline = (struct timeline){.sink = {.accept = accept_event,
					       .flush = flush_timeline,
					       .finish = finish_timeline,
					       .forget = forget_thread,
					       .slot_size = sizeof(struct thread),
					       .needs = NEEDS_PROCESS | NEEDS_RECENT_NAME},
				      .format = format};
	trace_events_open(&timeline->file, output);
	return &timeline->sink;
}
