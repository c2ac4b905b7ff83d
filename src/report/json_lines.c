#include "report/json_lines.h"

#include "base/map.h"
#include "base/memory.h"
#include "emit/json.h"
#include "report/additions_json.h"
#include "report/json_events.h"
#include "report/json_members.h"

struct thread {
	struct output *output;
	struct decoder *decoder;
	struct decode_options options; /* For the running call. */
	struct buffer object;          /* Held until the call ends, so that it is never split. */
	struct buffer stack;
};

struct json_lines {
	struct sink sink;
	const struct trace_format *format;
	struct output *output;
	struct map threads;
};

static struct json_lines *lines_of(struct sink *sink)
{
	return CONTAINER_OF(sink, struct json_lines, sink);
}

static void take_stack(const struct json_lines *lines, struct thread *thread,
		       const struct event *event)
{
	const struct stack *stack =
		lines->format->stacks ? event->source->stack(event->source) : NULL;

	if (stack)
		json_add_stack(&thread->stack, stack, lines->format->stack_detail);
}

static void drop_object(struct thread *thread)
{
	thread->object.length = 0;
	thread->stack.length = 0;
}

static void end_object(struct thread *thread)
{
	buffer_add(&thread->output->pending, thread->object.data, thread->object.length);
	buffer_add(&thread->output->pending, thread->stack.data, thread->stack.length);
	buffer_add_text(&thread->output->pending, "}\n");
	output_commit(thread->output);
	drop_object(thread);
}

static void add_entry(const struct json_lines *lines, struct thread *thread,
		      const struct event *event)
{
	json_begin_event(&thread->object, lines->format, "syscall", event);
	json_add_call_identity(&thread->object, lines->format, event);
	thread->options = format_options_for(lines->format, event->call);
	decode_entry(thread->decoder, event, &thread->options);
	take_stack(lines, thread, event);
}

static void add_exit(const struct json_lines *lines, struct thread *thread,
		     const struct event *event)
{
	json_add_call_outcome(&thread->object, lines->format, thread->decoder, event);
	if (selection_wants_outcome(lines->format->selection, event->call))
		end_object(thread);
	else
		drop_object(thread);
}

static void add_signal(const struct json_lines *lines, struct thread *thread,
		       const struct event *event)
{
	if (!selection_wants_signal(lines->format->selection, event->signal.number))
		return;
	json_begin_event(&thread->object, lines->format,
			 event->kind == EVENT_SIGNAL ? "signal" : "stop", event);
	json_member_signal(&thread->object, ",\"name\":", event->signal.number);
	if (event->kind == EVENT_SIGNAL)
		decode_signal(thread->decoder, event, &lines->format->decode);
	take_stack(lines, thread, event);
	end_object(thread);
}

static void add_activity(const struct json_lines *lines, struct thread *thread,
			 const struct event *event)
{
	if (!selection_wants_activity(lines->format->selection, event))
		return;
	json_begin_event(&thread->object, lines->format, json_activity_type(event), event);
	json_add_activity(&thread->object, lines->format, event);
	take_stack(lines, thread, event);
	end_object(thread);
}

static void add_end(const struct json_lines *lines, struct thread *thread,
		    const struct event *event)
{
	if (!format_shows_death(lines->format, event))
		return;
	json_begin_event(&thread->object, lines->format, "exit", event);
	json_add_death(&thread->object, event);
	end_object(thread);
}

static void add_thread(struct json_lines *lines, pid_t tid)
{
	const struct trace_format *format = lines->format;
	struct thread *thread = xcalloc(1, sizeof *thread);

	thread->output = format->separate_files
				 ? output_open_for_thread(lines->output, format->separate_files,
							  tid, format->append)
				 : lines->output;
	thread->decoder = decoder_new(json_emitter_new(&thread->object));
	map_put(&lines->threads, (uint64_t)tid, thread);
}

static void free_thread(const struct json_lines *lines, struct thread *thread)
{
	if (lines->format->separate_files)
		output_close_for_thread(thread->output);
	decoder_free(thread->decoder);
	buffer_release(&thread->object);
	buffer_release(&thread->stack);
	free(thread);
}

static void add_superseded(struct json_lines *lines, struct thread *leader,
			   const struct event *event)
{
	struct thread *thread = map_remove(&lines->threads, (uint64_t)event->former_tid);
	struct output *former_output = thread->output;

	if (!(lines->format->quiet & QUIET_SUPERSEDED)) {
		json_begin_event(&leader->object, lines->format, "superseded", event);
		json_member_number(&leader->object,
				   ",\"former_pid\":", (uint64_t)event->former_tid);
		end_object(leader);
	}
	thread->output = leader->output;
	leader->output = former_output;
	free_thread(lines, leader);
	map_put(&lines->threads, (uint64_t)event->tid, thread);
}

static void accept_event(struct sink *sink, const struct event *event)
{
	struct json_lines *lines = lines_of(sink);
	struct thread *thread = map_get(&lines->threads, (uint64_t)event->tid);

	switch (event->kind) {
	case EVENT_ATTACHED:
		add_thread(lines, event->tid);
		break;
	case EVENT_CALL_ENTRY:
		add_entry(lines, thread, event);
		break;
	case EVENT_CALL_EXIT:
		add_exit(lines, thread, event);
		break;
	case EVENT_SIGNAL:
	case EVENT_GROUP_STOP:
		add_signal(lines, thread, event);
		break;
	case EVENT_EXITED:
	case EVENT_KILLED:
	case EVENT_DETACHED:
		add_end(lines, thread, event);
		free_thread(lines, map_remove(&lines->threads, (uint64_t)event->tid));
		break;
	case EVENT_SUPERSEDED:
		add_superseded(lines, thread, event);
		break;
	case EVENT_MARKER:
	case EVENT_PAGE_FAULT:
	case EVENT_SAMPLE:
		add_activity(lines, thread, event);
		break;
	case EVENT_ABI_CHANGED:
	case EVENT_SWITCH:
	case EVENT_LOSS:
		break;
	}
}

static void flush_lines(struct sink *sink)
{
	struct json_lines *lines = lines_of(sink);

	output_flush(lines->output);
	if (lines->format->separate_files) {
		MAP_FOR_EACH(&lines->threads, struct thread, thread)
			output_flush(thread->output);
	}
}

static bool finish_lines(struct sink *sink)
{
	struct json_lines *lines = lines_of(sink);

	MAP_FOR_EACH(&lines->threads, struct thread, thread)
		free_thread(lines, thread);
	output_flush(lines->output);
	map_release(&lines->threads, NULL);
	free(lines);
	return true;
}

struct sink *json_lines_new(const struct trace_format *format, struct output *output)
{
	struct json_lines *lines = xcalloc(1, sizeof *lines);

	*lines = (struct json_lines){.sink = {accept_event, flush_lines, finish_lines, NULL},
				     .format = format,
				     .output = output};
	return &lines->sink;
}
