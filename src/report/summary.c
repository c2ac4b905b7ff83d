#include "report/summary.h"

#include "base/map.h"
#include "base/memory.h"
#include "report/format.h"
#include "report/table.h"

/* A program can make any number of unknown calls; beyond these, they share a row. */
#define MAX_ROWS 4096

struct timing {
	uint64_t total_ns, min_ns, max_ns;
};

struct row {
	struct buffer name;
	uint64_t number;
	uint64_t calls;
	uint64_t errors;
	struct timing chosen;
	struct timing wall;
};

struct summary {
	struct sink sink;
	const struct summary_options *options;
	struct output *output;
	struct map rows[ABI_COUNT]; /* In the order of the calls' numbers. */
};

static const struct table_column columns[COLUMN_KINDS] = {
	[COLUMN_PERCENT] = {"% time", "percent", CELL_PERCENT, 6},
	[COLUMN_TOTAL] = {"seconds", "total_ns", CELL_SECONDS, 11},
	[COLUMN_MIN] = {"shortest", "min_ns", CELL_SECONDS, 8},
	[COLUMN_MAX] = {"longest", "max_ns", CELL_SECONDS, 8},
	[COLUMN_AVERAGE] = {"usecs/call", "average_ns", CELL_MICROSECONDS, 11},
	[COLUMN_WALL_TOTAL] = {"wall-total", "wall_total_ns", CELL_SECONDS, 11},
	[COLUMN_WALL_MIN] = {"wall-min", "wall_min_ns", CELL_SECONDS, 8},
	[COLUMN_WALL_MAX] = {"wall-max", "wall_max_ns", CELL_SECONDS, 8},
	[COLUMN_WALL_AVERAGE] = {"wall-avg", "wall_average_ns", CELL_MICROSECONDS, 11},
	[COLUMN_CALLS] = {"calls", "calls", CELL_COUNT, 9},
	[COLUMN_ERRORS] = {"errors", "errors", CELL_COUNT_OR_BLANK, 9},
	[COLUMN_NAME] = {"syscall", "name", CELL_TEXT, 16},
};

/* Counting */

static struct row empty_row(void)
{
	return (struct row){.chosen.min_ns = UINT64_MAX, .wall.min_ns = UINT64_MAX};
}

static void add_timing(struct timing *sum, struct timing part)
{
	sum->total_ns += part.total_ns;
	sum->min_ns = min_u64(sum->min_ns, part.min_ns);
	sum->max_ns = max_u64(sum->max_ns, part.max_ns);
}

static struct timing one_call(const struct summary_options *options, uint64_t ns)
{
	ns -= min_u64(ns, options->overhead_ns);
	return (struct timing){ns, ns, ns};
}

static struct row *row_for(struct map *rows, const struct call *call)
{
	/* Unknown numbers come last. The kernel's are 32 bits. */
	uint64_t key = call->syscall ? call->syscall->row
				     : SYSCALL_NUMBER_LIMIT + (uint64_t)(uint32_t)call->number;
	struct row *row = map_get(rows, key);
	bool overflows = !row && !call->syscall && rows->count >= MAX_ROWS;

	if (overflows) {
		key = UINT64_MAX;
		row = map_get(rows, key);
	}
	if (row)
		return row;
	row = xcalloc(1, sizeof *row);
	*row = empty_row();
	row->number = key;
	if (overflows)
		buffer_add_text(&row->name, "other");
	else
		format_call_name(&row->name, call->syscall, call->number);
	buffer_string(&row->name);
	map_put(rows, key, row);
	return row;
}

static void accept_event(struct sink *sink, const struct event *event)
{
	struct summary *summary = CONTAINER_OF(sink, struct summary, sink);
	const struct summary_options *options = summary->options;

	if (event->kind != EVENT_CALL_EXIT || event->call->state != CALL_RETURNED ||
	    !selection_wants_outcome(options->selection, event->call))
		return;

	const struct call *call = event->call;
	struct row *row = row_for(&summary->rows[call->abi], call);
	row->calls++;
	row->errors += call->error != 0;
	add_timing(&row->chosen,
		   one_call(options, options->wall_clock ? call->wall_ns : call->system_ns));
	add_timing(&row->wall, one_call(options, call->wall_ns));
}

/* Printing */

static uint64_t value_of(const struct row *row, enum summary_column column)
{
	const uint64_t values[COLUMN_KINDS] = {
		[COLUMN_PERCENT] = row->chosen.total_ns,
		[COLUMN_TOTAL] = row->chosen.total_ns,
		[COLUMN_MIN] = row->chosen.min_ns,
		[COLUMN_MAX] = row->chosen.max_ns,
		[COLUMN_AVERAGE] = row->chosen.total_ns / row->calls,
		[COLUMN_WALL_TOTAL] = row->wall.total_ns,
		[COLUMN_WALL_MIN] = row->wall.min_ns,
		[COLUMN_WALL_MAX] = row->wall.max_ns,
		[COLUMN_WALL_AVERAGE] = row->wall.total_ns / row->calls,
		[COLUMN_CALLS] = row->calls,
		[COLUMN_ERRORS] = row->errors,
	};

	return values[column];
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct row *a = *(struct row *const *)left;
	const struct row *b = *(struct row *const *)right;
	enum summary_column column = ((const struct summary_options *)context)->sort_by;

	if (column == COLUMN_NAME)
		return strcmp(a->name.data, b->name.data);
	if (value_of(a, column) != value_of(b, column))
		return value_of(a, column) > value_of(b, column) ? -1 : 1;
	return a->number < b->number ? -1 : 1;
}

static void add_row(struct table *table, const struct summary_options *options, enum abi abi,
		    const struct row *row, const struct row *total)
{
	table_add_text(table, abi == ABI_NATIVE ? NULL : abi_designator(abi));
	for (const enum summary_column *column = options->columns; *column; column++) {
		if (*column == COLUMN_NAME)
			table_add_text(table, row->name.data);
		else if (*column != COLUMN_PERCENT)
			table_add_number(table, value_of(row, *column));
		else if (row == total)
			table_add_percent(table, 1, 1);
		else
			table_add_percent(table, row->chosen.total_ns, total->chosen.total_ns);
	}
}

static void print_table(const struct summary *summary, enum abi abi)
{
	const struct summary_options *options = summary->options;
	AUTO_FREE struct row **rows = xcalloc(summary->rows[abi].count, sizeof(struct row *));
	struct table_column shown[COLUMN_KINDS] = {{NULL, "abi", CELL_TEXT, 0}};
	size_t count = 0, shown_count = 1;
	struct row total = empty_row();

	MAP_FOR_EACH(&summary->rows[abi], struct row, row) {
		rows[count++] = row;
		total.calls += row->calls;
		total.errors += row->errors;
		add_timing(&total.chosen, row->chosen);
		add_timing(&total.wall, row->wall);
	}
	if (!count)
		return;
	buffer_printf(&total.name, "total");
	qsort_r(rows, count, sizeof(struct row *), compare_rows, (void *)options);
	for (const enum summary_column *column = options->columns; *column; column++)
		shown[shown_count++] = columns[*column];

	struct table *table = table_new("summary", shown, shown_count, options->as_json);
	for (size_t i = 0; i < count; i++)
		add_row(table, options, abi, rows[i], &total);
	table_begin_totals(table);
	add_row(table, options, abi, &total, &total);
	if (abi != ABI_NATIVE && !options->as_json)
		buffer_printf(&summary->output->pending, "System call usage summary for %s mode:\n",
			      abi_mode_name(abi));
	table_finish(table, &summary->output->pending);
	buffer_release(&total.name);
}

static void free_row(void *pointer)
{
	struct row *row = pointer;

	buffer_release(&row->name);
	free(row);
}

static bool finish_summary(struct sink *sink)
{
	struct summary *summary = CONTAINER_OF(sink, struct summary, sink);

	for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
		print_table(summary, abi);
		map_release(&summary->rows[abi], free_row);
	}
	output_flush(summary->output);
	free(summary);
	return true;
}

struct sink *summary_new(const struct summary_options *options, struct output *output)
{
	struct summary *summary = xcalloc(1, sizeof *summary);

	*summary = (struct summary){
		.sink = {.accept = accept_event, .finish = finish_summary},
		.options = options,
		.output = output,
	};
	return &summary->sink;
}
