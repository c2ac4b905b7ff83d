#include "report/timeline.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/memory.h"
#include "emit/json.h"
#include "report/additions_json.h"
#include "report/cpu_track.h"
#include "report/json_events.h"
#include "report/json_members.h"
#include "report/stack_lines.h"

#include <stdio.h>

/* A name can change through a call that is not selected, or at another thread's hands. */
#define NAME_LIFETIME_NS (100 * NS_PER_MS)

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
	char name[64];
	bool name_is_written;
	uint64_t name_expires_ns;
};

struct timeline {
	struct sink sink;
	const struct trace_format *format;
	struct trace_events file;
	struct map threads;
	struct buffer scratch;
	uint64_t latest_ns;
};

static struct timeline *timeline_of(struct sink *sink)
{
	return CONTAINER_OF(sink, struct timeline, sink);
}

/* Names */

static bool name_may_be_new(const struct thread *thread, const struct event *event)
{
	return event_can_show_name(event) &&
	       (event->kind == EVENT_CALL_EXIT || event->kind == EVENT_EXITED ||
		event->kind == EVENT_KILLED || event->monotonic_ns >= thread->name_expires_ns);
}

static void look_up_name(struct thread *thread, const struct event *event)
{
	char name[sizeof thread->name];
	struct bytes found;

	/* A new thread often names itself first thing, in a call that may not be selected. */
	if (event->kind != EVENT_ATTACHED)
		thread->name_expires_ns = event->monotonic_ns + NAME_LIFETIME_NS;
	if (!event->source->fact(event->source, FACT_PID_NAME, 0, &found) || !found.length)
		return;
	snprintf(name, sizeof name, "%.*s", (int)min_u64(found.length, sizeof name), found.data);
	thread->name_is_written &= strcmp(name, thread->name) == 0;
	memcpy(thread->name, name, sizeof name);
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
	const struct stack *stack = format->stacks ? event->source->stack(event->source) : NULL;

	if (!stack)
		return;
	buffer_add_text(&draft->stack, ",\"stack\":[");
	for (size_t i = 0; i < stack->count;) {
		const char *separator = i ? "," : "";
		struct frame frame = stack_next_frame(stack, &i, format->stack_detail);

		timeline->scratch.length = 0;
		text_add_frame(&timeline->scratch, &frame);
		json_member_text(&draft->stack, separator, buffer_string(&timeline->scratch));
	}
	buffer_add_char(&draft->stack, ']');
	json_add_stack_end(&draft->stack, stack);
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
	if (selection_wants_outcome(timeline->format->selection, call)) {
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

	if (!selection_wants_signal(timeline->format->selection, event->signal.number))
		return;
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
	json_add_death(&thread->draft->members, event);
	add_instant(timeline, thread, event, "exit", buffer_string(name));
}

static void add_activity(struct timeline *timeline, struct thread *thread,
			 const struct event *event)
{
	const char *name = "sample";

	if (!selection_wants_activity(timeline->format->selection, event))
		return;
	if (event->kind == EVENT_MARKER)
		name = event->marker->name;
	else if (event->kind == EVENT_PAGE_FAULT)
		name = event->fault.major ? "major fault" : "minor fault";
	json_add_activity(&thread->draft->members, timeline->format, event);
	take_stack(timeline, thread->draft, event);
	add_instant(timeline, thread, event, json_activity_type(event), name);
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
							   "lost samples"};

	if (event->loss.kind == LOST_SWITCHES)
		thread->cpu.since_ns = 0;
	timeline->scratch.length = 0;
	json_member_number(&timeline->scratch, ",\"count\":", event->loss.count);

	struct trace_item item = {"loss", names[event->loss.kind],
				  buffer_bytes(&timeline->scratch)};
	trace_events_add_instant(&timeline->file, &thread->track, &item, event->monotonic_ns);
}

/* Threads */

static struct thread *add_thread(struct timeline *timeline, const struct event *attached)
{
	struct thread *thread = xcalloc(1, sizeof *thread);

	thread->track = (struct track){event_process(attached), (uint32_t)attached->tid, 0};
	snprintf(thread->name, sizeof thread->name, "%d", attached->tid);
	thread->draft = xcalloc(1, sizeof *thread->draft);
	thread->draft->decoder = decoder_new(json_emitter_new(&thread->draft->members));
	map_put(&timeline->threads, (uint64_t)attached->tid, thread);
	return thread;
}

static void end_thread(struct timeline *timeline, struct thread *thread, uint64_t now_ns)
{
	write_name(timeline, thread);
	cpu_track_settle(&thread->cpu, &timeline->file, now_ns);
	decoder_free(thread->draft->decoder);
	buffer_release(&thread->draft->members);
	buffer_release(&thread->draft->stack);
	free(thread->draft);
	free(thread);
}

/* The execve stays on the track where it began: the leader was in a call of its own then. */
static void supersede(struct timeline *timeline, struct thread *leader, const struct event *event)
{
	struct thread *former = map_remove(&timeline->threads, (uint64_t)event->former_tid);
	struct draft *running = former->draft;

	if (!(timeline->format->quiet & QUIET_SUPERSEDED)) {
		json_member_number(&leader->draft->members, ",\"former_pid\":", former->track.id);
		add_instant(timeline, leader, event, "superseded", "superseded by execve");
	}
	if (running->in_call)
		running->origin = former->track;
	former->draft = leader->draft;
	leader->draft = running;
	leader->name_expires_ns = 0;
	end_thread(timeline, former, event->monotonic_ns);
}

static void accept_event(struct sink *sink, const struct event *event)
{
	struct timeline *timeline = timeline_of(sink);
	struct thread *thread = event->kind == EVENT_ATTACHED
					? add_thread(timeline, event)
					: map_get(&timeline->threads, (uint64_t)event->tid);

	timeline->latest_ns = max_u64(timeline->latest_ns, event->monotonic_ns);
	if (name_may_be_new(thread, event))
		look_up_name(thread, event);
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
		map_remove(&timeline->threads, (uint64_t)event->tid);
		end_thread(timeline, thread, event->monotonic_ns);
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
		add_loss(timeline, thread, event);
		break;
	case EVENT_ATTACHED:
	case EVENT_ABI_CHANGED:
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

	MAP_FOR_EACH(&timeline->threads, struct thread, thread)
		end_thread(timeline, thread, timeline->latest_ns);

	bool succeeded = trace_events_close(&timeline->file);
	map_release(&timeline->threads, NULL);
	buffer_release(&timeline->scratch);
	free(timeline);
	return succeeded;
}

struct sink *timeline_new(const struct trace_format *format, struct output output)
{
	struct timeline *timeline = xcalloc(1, sizeof *timeline);

	*timeline = (struct timeline){.sink = {accept_event, flush_timeline, finish_timeline, NULL},
				      .format = format};
	trace_events_open(&timeline->file, output);
	return &timeline->sink;
}
