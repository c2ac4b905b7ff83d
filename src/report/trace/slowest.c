#include "report/trace/sinks.h"

#include "base/clock.h"
#include "base/memory.h"
#include "report/quotation.h"

#include <inttypes.h>

#define DEFAULT_TIME_DIGITS 6

struct slow_call {
	uint64_t wall_ns;
	uint64_t serial;
	bool has_returned;
	struct buffer text;
};

struct slowest {
	struct sink sink;
	struct trace_format format;
	struct quoting quoting;
	struct output *output;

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

/* Events */

static struct fields fields_for(const struct slowest *slowest, struct buffer *text)
{
	return (struct fields){text, slowest->quoting.as_json};
}

static void quote(struct slowest *slowest, const struct event *exit, struct buffer *text)
{
	struct bytes quoted =
		quotation_finish(sink_slot(&slowest->sink, exit->thread), &slowest->quoting, exit);

	buffer_add(text, quoted.data, quoted.length);
	if (slowest->quoting.as_json)
		fields_end_line(json_fields(text));
}

static void end_call(struct slowest *slowest, const struct event *exit)
{
	bool is_full = slowest->count == slowest->limit;
	bool has_returned = exit->call->state == CALL_RETURNED;

	if (exit->call->predates_attach && !has_returned) {
		if (slowest->parked_count++ < slowest->limit) {
			fields_begin_line(fields_for(slowest, &slowest->parked), "parked");
			quote(slowest, exit, &slowest->parked);
		}
		return;
	}

	struct slow_call call = {exit->call->wall_ns, slowest->serial++, has_returned, {0}};
	slowest->returned_count += has_returned;
	if (is_full && call.wall_ns <= slowest->heap->wall_ns)
		return;
	quote(slowest, exit, &call.text);
	if (is_full)
		replace_quickest(slowest, call);
	else
		push_call(slowest, call);
}

static void accept_event(struct sink *sink, const struct event *event)
{
	if (event->kind == EVENT_CALL_ENTRY)
		quotation_begin(sink_slot(sink, event->thread), &slowest_of(sink)->quoting, event);
	else if (event->kind == EVENT_CALL_EXIT && event->is_selected)
		end_call(slowest_of(sink), event);
}

static void forget_thread(UNUSED struct sink *sink, void *slot)
{
	quotation_release(slot);
}

static void print_list(struct slowest *slowest, struct fields out)
{
	uint64_t total = slowest->returned_count; /* As in the table of -c. */

	for (size_t i = 0; i < slowest->count; i++)
		total += !slowest->heap[i].has_returned;
	qsort(slowest->heap, slowest->count, sizeof *slowest->heap, compare_calls);
	fields_words(out, "\nSlowest %zu of %" PRIu64 " calls:\n", slowest->count, total);
	for (size_t i = 0; i < slowest->count; i++) {
		fields_begin_line(out, "slowest");
		field_number(out, "rank", JSON_ONLY, i + 1);
		buffer_add(out.to, slowest->heap[i].text.data, slowest->heap[i].text.length);
		buffer_release(&slowest->heap[i].text);
	}
}

static bool finish_slowest(struct sink *sink)
{
	struct slowest *slowest = slowest_of(sink);
	struct fields out = fields_for(slowest, &slowest->output->pending);

	if (slowest->count)
		print_list(slowest, out);
	if (slowest->parked_count)
		fields_words(out,
			     "\nBlocked from before the attach to the end, %" PRIu64 " of %" PRIu64
			     " calls:\n",
			     min_u64(slowest->parked_count, slowest->limit), slowest->parked_count);
	buffer_add(out.to, slowest->parked.data, slowest->parked.length);
	output_flush(slowest->output);
	buffer_release(&slowest->parked);

	stack_lines_release(&slowest->quoting.stack_lines);
	free(slowest->heap);
	free(slowest);
	return true;
}

struct sink *slowest_new(const struct trace_format *format, size_t limit, bool as_json,
			 struct output *output)
{
	struct slowest *slowest = xcalloc(1, sizeof *slowest);

	*slowest = (struct slowest){
		.sink = {.accept = accept_event,
			 .finish = finish_slowest,
			 .forget = forget_thread,
			 .slot_size = sizeof(struct quotation),
			 .needs = format_needs(format) | NEEDS_OPERATIONS},
		.format = *format,

		.output = output,

		.limit = limit,
	};
	slowest->quoting = quoting_new(&slowest->format, as_json);
	slowest->format.pid_prefix = PID_PREFIX_ALWAYS;
	/* The lines are not in the order of time. */
	slowest->format.relative_time.shown = false;
	if (!format->duration.shown)
		slowest->format.duration = (struct time_format){true, DEFAULT_TIME_DIGITS};
	return &slowest->sink;
}
