#include "report/top_stacks.h"

#include "base/clock.h"
#include "base/memory.h"
#include "report/format.h"
#include "report/json_members.h"
#include "report/stack_lines.h"
#include "report/stack_tally.h"

#include <inttypes.h>

#define SHOWN_STACKS 10

struct top_stacks {
	struct sink sink;
	const struct summary_options *options;
	enum stack_detail detail;
	struct output *output;
	struct stack_tally tally;
	struct stack_lines stack_lines;
	uint64_t all_ns;
};

static struct top_stacks *top_of(struct sink *sink)
{
	return CONTAINER_OF(sink, struct top_stacks, sink);
}

static uint64_t chosen_ns(const struct top_stacks *top, const struct tallied_stack *entry)
{
	return top->options->wall_clock ? entry->wall_ns : entry->system_ns;
}

static uint64_t rank_of(const struct top_stacks *top, const struct tallied_stack *entry)
{
	switch (top->options->sort_by) {
	case COLUMN_CALLS:
		return entry->calls;
	case COLUMN_ERRORS:
		return entry->errors;
	case COLUMN_WALL_TOTAL:
		return entry->wall_ns;
	default:
		return chosen_ns(top, entry);
	}
}

static int compare_stacks(const void *left, const void *right, void *top)
{
	const struct tallied_stack *a = *(const struct tallied_stack *const *)left;
	const struct tallied_stack *b = *(const struct tallied_stack *const *)right;

	if (rank_of(top, a) != rank_of(top, b))
		return rank_of(top, a) > rank_of(top, b) ? -1 : 1;
	/* The kernel's count of system time is coarse, so many stacks have none. */
	if (a->wall_ns != b->wall_ns)
		return a->wall_ns > b->wall_ns ? -1 : 1;
	return a->serial < b->serial ? -1 : 1;
}

static double percent_of(const struct top_stacks *top, const struct tallied_stack *entry)
{
	return top->all_ns ? 100 * (double)chosen_ns(top, entry) / (double)top->all_ns : 0;
}

static void print_heading(const struct top_stacks *top, size_t count)
{
	struct buffer *text = &top->output->pending;
	bool has_wall_column = !top->options->wall_clock;

	if (count > SHOWN_STACKS)
		buffer_printf(text, "\nTop %d of %zu call stacks:\n", SHOWN_STACKS, count);
	else
		buffer_add_text(text, "\nCall stacks:\n");
	buffer_printf(text, "%% time     seconds%s     calls    errors syscall\n",
		      has_wall_column ? "  wall-total" : "");
	buffer_printf(text, "------ -----------%s --------- --------- ----------------\n",
		      has_wall_column ? " -----------" : "");
}

static void print_as_text(struct top_stacks *top, const struct tallied_stack *entry)
{
	struct buffer *text = &top->output->pending;

	buffer_printf(text, "%6.2f %11.6f ", percent_of(top, entry),
		      (double)chosen_ns(top, entry) / (double)NS_PER_SECOND);
	if (!top->options->wall_clock)
		buffer_printf(text, "%11.6f ", (double)entry->wall_ns / (double)NS_PER_SECOND);
	buffer_printf(text, "%9" PRIu64 " %9.0" PRIu64 " ", entry->calls, entry->errors);
	tallied_stack_name(text, entry);
	buffer_add_char(text, '\n');
	stack_lines_add(&top->stack_lines, text, &entry->stack);
}

static void print_as_json(const struct top_stacks *top, const struct tallied_stack *entry)
{
	struct buffer *text = &top->output->pending;
	AUTO_BUFFER struct buffer call_name = {0};

	format_call_name(&call_name, entry->syscall, entry->number);
	json_member_text(text, "{\"type\":\"stack_summary\",\"name\":",
			 entry->activity ? entry->activity : buffer_string(&call_name));
	buffer_printf(text,
		      ",\"percent\":%.2f,\"total_ns\":%" PRIu64 ",\"wall_total_ns\":%" PRIu64
		      ",\"calls\":%" PRIu64 ",\"errors\":%" PRIu64,
		      percent_of(top, entry), chosen_ns(top, entry), entry->wall_ns, entry->calls,
		      entry->errors);
	json_add_stack(text, &entry->stack, top->detail);
	buffer_add_text(text, "}\n");
}

static void accept_event(struct sink *sink, const struct event *event)
{
	stack_tally_accept(&top_of(sink)->tally, event);
}

static bool finish_top_stacks(struct sink *sink)
{
	struct top_stacks *top = top_of(sink);
	size_t count;
	AUTO_FREE const struct tallied_stack **list = stack_tally_list(&top->tally, &count);

	for (size_t i = 0; i < count; i++)
		top->all_ns += chosen_ns(top, list[i]);
	qsort_r(list, count, sizeof(struct tallied_stack *), compare_stacks, top);
	if (count && !top->options->as_json)
		print_heading(top, count);
	for (size_t i = 0; i < min_u64(count, SHOWN_STACKS); i++) {
		if (top->options->as_json)
			print_as_json(top, list[i]);
		else
			print_as_text(top, list[i]);
	}
	output_flush(top->output);
	stack_lines_release(&top->stack_lines);
	stack_tally_release(&top->tally);
	free(top);
	return true;
}

struct sink *top_stacks_new(const struct summary_options *options, enum stack_detail detail,
			    struct output *output)
{
	struct top_stacks *top = xcalloc(1, sizeof *top);

	*top = (struct top_stacks){
		.sink = {.accept = accept_event, .finish = finish_top_stacks},
		.options = options,
		.detail = detail,
		.output = output,
		.tally = {.selection = options->selection, .overhead_ns = options->overhead_ns},
		.stack_lines.detail = detail,
	};
	return &top->sink;
}
