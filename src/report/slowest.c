#include "report/slowest.h"

#include "base/clock.h"
#include "base/memory.h"
#include "emit/json.h"
#include "emit/text.h"
#include "event/thread_table.h"
#include "report/json_events.h"
#include "report/json_members.h"
#include "report/line_prefix.h"
#include "report/result_text.h"
#include "report/stack_lines.h"

#include <inttypes.h>

#define DEFAULT_TIME_DIGITS 6

/*
 * A call's inputs may be gone by its end, so each call's are decoded on entry. All else is spelled
 * out only for a call that enters the list.
 */
struct thread {
	struct decoder *decoder;
	struct decode_options options;
	struct buffer text; /* What the decoder writes to. */
	bool arguments_complete;
	struct thread_identity identity;

	struct event entry; /* Without its pointers. */
	struct buffer frames;
	bool has_stack;
	enum stack_end stack_end;
};

struct slow_call {
	uint64_t wall_ns;
	uint64_t serial;
	bool has_returned;
	struct buffer text;
};

struct slowest {
	struct sink sink;
	struct trace_format format;
	bool as_json;
	struct output *output;
	struct line_prefix prefix;
	struct stack_lines stack_lines;
	struct map threads;

	uint64_t serial, returned_count;
	struct slow_call *heap; /* With the quickest first. */
	size_t count, capacity, limit;

	/* Calls that began before the attach and never returned. Their times rank nothing. */
	uint64_t parked_count;
	struct buffer parked;
};

static struct slowest *slowest_of(struct sink *sink)
{
	return CONTAINER_OF(sink, struct slowest, sink);
}

/* The list */

/* Slowest first, and of equals the earliest. */
static int compare_calls(const void *left, const void *right)
{
	const struct slow_call *a = left;
	const struct slow_call *b = right;

	if (a->wall_ns != b->wall_ns)
		return a->wall_ns > b->wall_ns ? -1 : 1;
	return a->serial < b->serial ? -1 : 1;
}

static void push_call(struct slowest *slowest, struct slow_call call)
{
	slowest->heap = array_grow(slowest->heap, slowest->count, &slowest->capacity, sizeof call);

	size_t hole = slowest->count++;
	for (; hole && compare_calls(&call, &slowest->heap[(hole - 1) / 2]) > 0;
	     hole = (hole - 1) / 2)
		slowest->heap[hole] = slowest->heap[(hole - 1) / 2];
	slowest->heap[hole] = call;
}

static void replace_quickest(struct slowest *slowest, struct slow_call call)
{
	struct slow_call *heap = slowest->heap;
	size_t hole = 0;

	buffer_release(&heap->text);
	for (size_t child; (child = 2 * hole + 1) < slowest->count; hole = child) {
		if (child + 1 < slowest->count && compare_calls(&heap[child + 1], &heap[child]) > 0)
			child++;
		if (compare_calls(&call, &heap[child]) > 0)
			break;
		heap[hole] = heap[child];
	}
	heap[hole] = call;
}

/* Spelling a call out */

static struct stack stack_of(const struct thread *thread)
{
	return (struct stack){(const struct frame *const *)thread->frames.data,
			      thread->frames.length / sizeof(struct frame *), thread->stack_end};
}

static void spell_as_text(struct slowest *slowest, struct thread *thread, const struct event *exit,
			  struct buffer *text)
{
	const struct call *call = exit->call;
	struct stack stack = stack_of(thread);

	line_prefix_add(&slowest->prefix, text, &thread->entry, &thread->identity);
	format_call_name(text, call->syscall, call->number);
	buffer_add_char(text, '(');
	buffer_add(text, thread->text.data, thread->text.length);

	/* The decoder goes on in the whole line, so that the result lands in its column. */
	struct buffer spare = thread->text;
	thread->text = *text;
	decode_exit(thread->decoder, exit);
	if (call->state != CALL_RETURNED && !thread->arguments_complete)
		buffer_add_text(&thread->text, " <unfinished ...>");
	text_add_result(&thread->text, &slowest->format, thread->decoder, exit);
	*text = thread->text;
	thread->text = spare;

	if (call->state != CALL_RETURNED) {
		buffer_add_text(text, " <");
		add_seconds(text, call->wall_ns, 0, slowest->format.duration.digits);
		buffer_add_char(text, '>');
	}
	buffer_add_char(text, '\n');
	if (thread->has_stack)
		stack_lines_add(&slowest->stack_lines, text, &stack);
}

/* The members that follow the type and the rank. */
static void spell_as_json(const struct slowest *slowest, struct thread *thread,
			  const struct event *exit, struct buffer *text)
{
	struct stack stack = stack_of(thread);
	struct event entry = thread->entry;

	json_member_number(text, ",\"pid\":", (uint64_t)entry.tid);
	if (*thread->identity.name)
		json_member_text(text, ",\"comm\":", thread->identity.name);
	json_member_number(text, ",\"time_us\":", entry.realtime_ns / NS_PER_US);
	entry.call = exit->call;
	json_add_call_identity(text, &slowest->format, &entry);
	json_add_call_outcome(&thread->text, &slowest->format, thread->decoder, exit);
	buffer_add(text, thread->text.data, thread->text.length);
	if (exit->call->state != CALL_RETURNED)
		json_member_number(text, ",\"duration_ns\":", exit->call->wall_ns);
	if (thread->has_stack)
		json_add_stack(text, &stack, slowest->format.stack_detail);
	buffer_add_text(text, "}\n");
}

/* Events */

static void begin_call(struct slowest *slowest, struct thread *thread, const struct event *entry)
{
	const struct stack *stack =
		slowest->format.stacks ? entry->source->stack(entry->source) : NULL;

	thread->entry = *entry;
	thread->entry.source = NULL;
	thread->entry.call = NULL;
	thread->identity.call_number = entry->call->number;
	thread->options = format_options_for(&slowest->format, entry->call);
	thread->text.length = 0;
	thread->arguments_complete = decode_entry(thread->decoder, entry, &thread->options);
	thread->has_stack = stack;
	if (stack) {
		thread->frames.length = 0;
		buffer_add(&thread->frames, stack->frames, stack->count * sizeof(struct frame *));
		thread->stack_end = stack->end;
	}
}

static void spell(struct slowest *slowest, struct thread *thread, const struct event *exit,
		  struct buffer *text)
{
	if (slowest->as_json)
		spell_as_json(slowest, thread, exit, text);
	else
		spell_as_text(slowest, thread, exit, text);
}

static void add_parked(struct slowest *slowest, struct thread *thread, const struct event *exit)
{
	AUTO_BUFFER struct buffer text = {0};

	if (slowest->parked_count++ >= slowest->limit)
		return;
	buffer_add_text(&text, slowest->as_json ? "{\"type\":\"parked\"" : "");
	spell(slowest, thread, exit, &text);
	buffer_add(&slowest->parked, text.data, text.length);
}

static void end_call(struct slowest *slowest, struct thread *thread, const struct event *exit)
{
	bool is_full = slowest->count == slowest->limit;

	if (!selection_wants_outcome(slowest->format.selection, exit->call))
		return;

	bool has_returned = exit->call->state == CALL_RETURNED;
	if (exit->call->predates_attach && !has_returned) {
		add_parked(slowest, thread, exit);
		return;
	}

	struct slow_call call = {exit->call->wall_ns, slowest->serial++, has_returned, {0}};
	slowest->returned_count += has_returned;
	if (is_full && call.wall_ns <= slowest->heap->wall_ns)
		return;
	spell(slowest, thread, exit, &call.text);
	if (is_full)
		replace_quickest(slowest, call);
	else
		push_call(slowest, call);
}

static struct thread *add_thread(struct slowest *slowest, pid_t tid)
{
	struct thread *thread = xcalloc(1, sizeof *thread);

	thread->decoder = decoder_new(
		slowest->as_json ? json_emitter_new(&thread->text)
				 : text_emitter_new(&thread->text, &slowest->format.style));
	map_put(&slowest->threads, (uint64_t)tid, thread);
	return thread;
}

static void free_thread(void *pointer)
{
	struct thread *thread = pointer;

	decoder_free(thread->decoder);
	buffer_release(&thread->text);
	buffer_release(&thread->frames);
	free(thread);
}

static void accept_event(struct sink *sink, const struct event *event)
{
	struct slowest *slowest = slowest_of(sink);
	struct thread *thread = event->kind == EVENT_ATTACHED
					? add_thread(slowest, event->tid)
					: map_get(&slowest->threads, (uint64_t)event->tid);

	if (event->kind == EVENT_CALL_ENTRY) {
		if (slowest->format.decode.pid_details & PID_DETAIL_NAME)
			thread_identity_update(&thread->identity, event);
		begin_call(slowest, thread, event);
	} else if (event->kind == EVENT_CALL_EXIT) {
		end_call(slowest, thread, event);
	}
	thread_table_settle(&slowest->threads, event, free_thread);
}

static void print_list(struct slowest *slowest)
{
	struct buffer *text = &slowest->output->pending;
	uint64_t total = slowest->returned_count; /* As in the table of -c. */

	for (size_t i = 0; i < slowest->count; i++)
		total += !slowest->heap[i].has_returned;
	qsort(slowest->heap, slowest->count, sizeof *slowest->heap, compare_calls);
	if (!slowest->as_json)
		buffer_printf(text, "\nSlowest %zu of %" PRIu64 " calls:\n", slowest->count, total);
	for (size_t i = 0; i < slowest->count; i++) {
		if (slowest->as_json)
			json_member_number(text, "{\"type\":\"slowest\",\"rank\":", i + 1);
		buffer_add(text, slowest->heap[i].text.data, slowest->heap[i].text.length);
		buffer_release(&slowest->heap[i].text);
	}
}

static void print_parked(struct slowest *slowest)
{
	struct buffer *text = &slowest->output->pending;

	if (!slowest->as_json)
		buffer_printf(text,
			      "\nBlocked from before the attach to the end, %" PRIu64 " of %" PRIu64
			      " calls:\n",
			      min_u64(slowest->parked_count, slowest->limit),
			      slowest->parked_count);
	buffer_add(text, slowest->parked.data, slowest->parked.length);
}

static bool finish_slowest(struct sink *sink)
{
	struct slowest *slowest = slowest_of(sink);

	if (slowest->count)
		print_list(slowest);
	if (slowest->parked_count)
		print_parked(slowest);
	output_flush(slowest->output);
	buffer_release(&slowest->parked);
	map_release(&slowest->threads, free_thread);
	stack_lines_release(&slowest->stack_lines);
	free(slowest->heap);
	free(slowest);
	return true;
}

struct sink *slowest_new(const struct trace_format *format, size_t limit, bool as_json,
			 struct output *output)
{
	struct slowest *slowest = xcalloc(1, sizeof *slowest);

	*slowest = (struct slowest){
		.sink = {.accept = accept_event, .finish = finish_slowest},
		.format = *format,
		.as_json = as_json,
		.output = output,
		.prefix = {.format = &slowest->format, .formatted_second = -1},
		.stack_lines.detail = format->stack_detail,
		.limit = limit,
	};
	slowest->format.pid_prefix = PID_PREFIX_ALWAYS;
	/* The lines are not in the order of time. */
	slowest->format.relative_time.shown = false;
	if (!format->duration.shown)
		slowest->format.duration = (struct time_format){true, DEFAULT_TIME_DIGITS};
	return &slowest->sink;
}
