#include "report/summary/summary.h"

#include "base/clock.h"
#include "base/memory.h"
#include "emit/fields.h"
#include "report/format.h"
#include "report/stack_tally.h"
#include "report/stacks.h"

#include "report/table.h"

#define SHOWN_STACKS 10

struct top_stacks {
	struct sink sink;
	const struct summary_options *options;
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

static void print_table(struct top_stacks *top, const struct tallied_stack **list, size_t count)
{
	const struct table_column columns[] = {
		{NULL, "name", CELL_TEXT, 0},
		{"% time", "percent", CELL_PERCENT, 6},
		{"seconds", "total_ns", CELL_SECONDS, 11},
		{top->options->wall_clock ? NULL : "wall-total", "wall_total_ns", CELL_SECONDS, 11},
		{"calls", "calls", CELL_COUNT, 9},
		{"errors", "errors", CELL_COUNT_OR_BLANK, 9},
		{"syscall", NULL, CELL_TEXT, 16},
	};
	struct fields out = {&top->output->pending, top->options->as_json};
	struct table *table =
		table_new("stack_summary", columns, ARRAY_LENGTH(columns), out.as_json);

	if (count > SHOWN_STACKS)
		fields_words(out, "\nTop %d of %zu call stacks:\n", SHOWN_STACKS, count);
	else if (count)
		fields_words(out, "\nCall stacks:\n");
	for (size_t i = 0; i < min_u64(count, SHOWN_STACKS); i++) {
		const struct tallied_stack *entry = list[i];
		AUTO_BUFFER struct buffer call = {0};

		format_call_name(&call, entry->syscall, entry->number);
		const char *name = entry->activity ? entry->activity : buffer_string(&call);
		table_add_text(table, name);
		table_add_percent(table, chosen_ns(top, entry), top->all_ns);
		table_add_number(table, chosen_ns(top, entry));
		table_add_number(table, entry->wall_ns);
		table_add_number(table, entry->calls);
		table_add_number(table, entry->errors);
		table_add_text(table, name);
		describe_stack(table_row_tail(table), &top->stack_lines, &entry->stack);
	}
	table_finish(table, out.to);
}

static void accept_event(struct sink *sink, const struct event *event)
{
	stack_tally_accept(&top_of(sink)->tally, sink_slot(sink, event->thread), event);
}

static bool finish_top_stacks(struct sink *sink)
{
	struct top_stacks *top = top_of(sink);
	size_t count;
	AUTO_FREE const struct tallied_stack **list = stack_tally_list(&top->tally, &count);

	for (size_t i = 0; i < count; i++)
		top->all_ns += chosen_ns(top, list[i]);
	qsort_r(list, count, sizeof(struct tallied_stack *), compare_stacks, top);
	print_table(top, list, count);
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
		.sink = {.accept = accept_event,
			 .spares = SPARES_ARGUMENTS,
			 .finish = finish_top_stacks,
			 .slot_size = sizeof(struct tallied_stack *)},
		.options = options,
		.output = output,
		.tally = {.selection = options->selection, .overhead_ns = options->overhead_ns},
		.stack_lines.detail = detail,
	};
	return &top->sink;
}
