#include "report/trace/sinks.h"

#include "base/map.h"
#include "base/memory.h"
#include "emit/fields.h"
#include "emit/json.h"
#include "report/additions.h"
#include "report/json_events.h"
#include "report/stacks.h"

struct thread {
	struct output *output;
	struct decoder *decoder;
	struct decode_options options; /* For the running call. */
	struct buffer object;          /* Held until the call ends, so that it is never split. */
	struct buffer stack;
	bool is_operation;
};

struct json_lines {
	struct sink sink;
	const struct trace_format *format;
	struct output *output;
	struct stack_lines stack_lines;
};

static struct json_lines *lines_of(struct sink *sink)
{
	return CONTAINER_OF(sink, struct json_lines, sink);
}

static void begin_object(struct json_lines *lines, struct thread *thread, const struct event *event)
{
	fields_begin_line(json_fields(&thread->object), event_traits[event->kind].name);
	json_add_origin(&thread->object, lines->format, event, &event->thread->identity);
	if (event_is(event, EVENT_SHOWS_STACK | EVENT_NEEDS_STACK))
		describe_stack(json_fields(&thread->stack), &lines->stack_lines,
			       format_stack_of(lines->format, event));
}

static void end_object(struct thread *thread, const struct event *event)
{
	struct buffer *pending = &thread->output->pending;

	if (event->is_selected) {
		buffer_add(pending, thread->object.data, thread->object.length);
		buffer_add(pending, thread->stack.data, thread->stack.length);
		fields_end_line(json_fields(pending));
		output_commit(thread->output);
	}
	thread->object.length = thread->stack.length = 0;
}

static void add_superseded(struct json_lines *lines, struct thread *thread,
			   const struct event *event)
{
	/* The thread's own object is its execve, which is still running. */
	struct thread *leader = sink_slot(&lines->sink, event->thread->ousted);

	if (!(lines->format->quiet & QUIET_SUPERSEDED)) {
		begin_object(lines, leader, event);
		field_signed(json_fields(&leader->object), "former_pid", JSON_ONLY,
			     event->former_tid);
		end_object(leader, event);
	}
	SWAP(thread->output, leader->output);
}

static void add_whole(struct json_lines *lines, struct thread *thread, const struct event *event)
{
	struct fields out = json_fields(&thread->object);

	begin_object(lines, thread, event);
	if (event_is(event, EVENT_IS_ACTIVITY))
		describe_activity(out, lines->format, event);
	else if (event_is(event, EVENT_ENDS_THREAD))
		describe_death(out, event);
	else
		field_signal(out, "name", JSON_ONLY, event->signal.number);
	if (event->kind == EVENT_SIGNAL)
		decode_signal(thread->decoder, event, &lines->format->decode);
	end_object(thread, event);
}

/* The thread's own object may hold a call. */
static void add_loss(struct json_lines *lines, const struct thread *thread,
		     const struct event *event)
{
	struct output *output = thread->output ? thread->output : lines->output;
	struct fields out = json_fields(&output->pending);

	fields_begin_line(out, event_traits[event->kind].name);
	if (event->tid != NO_THREAD)
		json_add_origin(out.to, lines->format, event, &event->thread->identity);
	describe_loss(out, event);
	fields_end_line(out);
	output_commit(output);
}

static void add_thread(struct json_lines *lines, struct thread *thread, const struct event *event)
{
	const struct thread *owner =
		sink_slot(&lines->sink, map_get(lines->sink.threads, (uint64_t)event->tid));

	thread->is_operation = owner != thread;
	thread->output = thread->is_operation
				 ? owner->output
				 : format_open_output(lines->format, lines->output, event->tid);
	thread->decoder = decoder_new(json_emitter_new(&thread->object));
}

static void accept_event(struct sink *sink, const struct event *event)
{
	struct json_lines *lines = lines_of(sink);
	struct thread *thread = sink_slot(sink, event->thread);

	if (event->kind == EVENT_CALL_ENTRY) {
		if (!thread->decoder)
			add_thread(lines, thread, event);
		begin_object(lines, thread, event);
		json_add_call_identity(&thread->object, lines->format, event);
		thread->options = format_options_for(lines->format, event->call);
		decode_entry(thread->decoder, event, &thread->options);
	} else if (event->kind == EVENT_CALL_EXIT) {
		json_add_call_outcome(&thread->object, lines->format, thread->decoder, event);
		end_object(thread, event);
	} else if (event->kind == EVENT_ATTACHED) {
		add_thread(lines, thread, event);
	} else if (event->kind == EVENT_SUPERSEDED) {
		add_superseded(lines, thread, event);
	} else if (event->kind == EVENT_LOSS && loss_is_marked(event->loss.kind)) {
		add_loss(lines, thread, event);
	} else if (event_is(event, EVENT_ENDS_THREAD)
			   ? format_shows_death(lines->format, event)
			   : event_is(event, EVENT_HAS_SIGNAL | EVENT_IS_ACTIVITY)) {
		add_whole(lines, thread, event);
	}
}

static void forget_thread(UNUSED struct sink *sink, void *slot)
{
	struct thread *thread = slot;

	if (thread->output && !thread->is_operation)
		output_close_for_thread(thread->output);
	decoder_free(thread->decoder);
	buffer_release(&thread->object);
	buffer_release(&thread->stack);
}

static void flush_lines(struct sink *sink)
{
	struct json_lines *lines = lines_of(sink);

	output_flush(lines->output);
	if (lines->format->separate_files) {
		MAP_FOR_EACH(sink->threads, struct traced_thread, traced)
			output_flush(((struct thread *)sink_slot(sink, traced))->output);
	}
}

static bool finish_lines(struct sink *sink)
{
	struct json_lines *lines = lines_of(sink);

	output_flush(lines->output);

	free(lines);
	return true;
}

struct sink *json_lines_new(const struct trace_format *format, struct output *output)
{
	struct json_lines *lines = xcalloc(1, sizeof *lines);

	*lines = (struct json_lines){.sink = {.accept = accept_event,
					      .flush = flush_lines,
					      .finish = finish_lines,
					      .forget = forget_thread,
					      .slot_size = sizeof(struct thread),
					      .needs = format_needs(format) | NEEDS_OPERATIONS},
				     .format = format,
				     .output = output,
				     .stack_lines.detail = format->stack_detail};
	return &lines->sink;
}
