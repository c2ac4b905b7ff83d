#include "report/summary.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/memory.h"
#include "report/format.h"

#include <inttypes.h>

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

enum cell_form {
	CELL_PERCENT,
	CELL_SECONDS,
	CELL_MICROSECONDS,
	CELL_COUNT,
	CELL_COUNT_OR_BLANK,
	CELL_NAME,
};

static const struct {
	const char *heading;
	int width;
	enum cell_form form;
	const char *json_key;
} columns[COLUMN_KINDS] = {
	[COLUMN_PERCENT] = {"% time", 6, CELL_PERCENT, "percent"},
	[COLUMN_TOTAL] = {"seconds", 11, CELL_SECONDS, "total_ns"},
	[COLUMN_MIN] = {"shortest", 8, CELL_SECONDS, "min_ns"},
	[COLUMN_MAX] = {"longest", 8, CELL_SECONDS, "max_ns"},
	[COLUMN_AVERAGE] = {"usecs/call", 11, CELL_MICROSECONDS, "average_ns"},
	[COLUMN_WALL_TOTAL] = {"wall-total", 11, CELL_SECONDS, "wall_total_ns"},
	[COLUMN_WALL_MIN] = {"wall-min", 8, CELL_SECONDS, "wall_min_ns"},
	[COLUMN_WALL_MAX] = {"wall-max", 8, CELL_SECONDS, "wall_max_ns"},
	[COLUMN_WALL_AVERAGE] = {"wall-avg", 11, CELL_MICROSECONDS, "wall_average_ns"},
	[COLUMN_CALLS] = {"calls", 9, CELL_COUNT, "calls"},
	[COLUMN_ERRORS] = {"errors", 9, CELL_COUNT_OR_BLANK, "errors"},
	[COLUMN_NAME] = {"syscall", 16, CELL_NAME, "name"},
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

struct table {
	const struct summary_options *options;
	struct buffer *text;
	struct row **rows;
	size_t count;
	struct row total;
	int widths[COLUMN_KINDS];
};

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
	enum summary_column column = ((const struct table *)context)->options->sort_by;

	if (column == COLUMN_NAME)
		return strcmp(a->name.data, b->name.data);
	if (value_of(a, column) != value_of(b, column))
		return value_of(a, column) > value_of(b, column) ? -1 : 1;
	return a->number < b->number ? -1 : 1;
}

static double percent_of(const struct table *table, const struct row *row)
{
	uint64_t all_ns = table->total.chosen.total_ns;

	if (row == &table->total)
		return 100;
	return all_ns ? 100 * (double)row->chosen.total_ns / (double)all_ns : 0;
}

static void add_cell(const struct table *table, struct buffer *text, const struct row *row,
		     enum summary_column column, int width)
{
	uint64_t value = value_of(row, column);

	switch (columns[column].form) {
	case CELL_PERCENT:
		buffer_printf(text, "%*.2f", width, percent_of(table, row));
		break;
	case CELL_SECONDS:
		buffer_printf(text, "%*.6f", width, (double)value / (double)NS_PER_SECOND);
		break;
	case CELL_MICROSECONDS:
		buffer_printf(text, "%*" PRIu64, width, value / NS_PER_US);
		break;
	case CELL_COUNT:
		buffer_printf(text, "%*" PRIu64, width, value);
		break;
	case CELL_COUNT_OR_BLANK:
		buffer_printf(text, "%*.0" PRIu64, width, value);
		break;
	case CELL_NAME:
		buffer_printf(text, "%-*s", width, row->name.data);
		break;
	}
}

static void measure_columns(struct table *table)
{
	AUTO_BUFFER struct buffer cell = {0};

	for (enum summary_column column = COLUMN_PERCENT; column < COLUMN_KINDS; column++) {
		size_t width = (size_t)columns[column].width;

		for (size_t i = 0; i <= table->count; i++) {
			cell.length = 0;
			add_cell(table, &cell, i < table->count ? table->rows[i] : &table->total,
				 column, 0);
			width = max_u64(width, cell.length + (column == COLUMN_NAME));
		}
		table->widths[column] = (int)width;
	}
}

/* ROW is NULL for the headings. */
static void print_row(const struct table *table, const struct row *row)
{
	for (const enum summary_column *column = table->options->columns; *column; column++) {
		bool is_name = *column == COLUMN_NAME;
		int width = is_name && !column[1] ? 0 : table->widths[*column];

		if (row)
			add_cell(table, table->text, row, *column, width);
		else
			buffer_printf(table->text, "%*s", is_name ? -width : width,
				      columns[*column].heading);
		buffer_add_char(table->text, column[1] ? ' ' : '\n');
	}
}

static void print_rule(const struct table *table)
{
	for (const enum summary_column *column = table->options->columns; *column; column++) {
		buffer_add_repeated(table->text, '-', (size_t)table->widths[*column]);
		buffer_add_char(table->text, column[1] ? ' ' : '\n');
	}
}

static void print_as_text(struct table *table, enum abi abi)
{
	if (abi != ABI_NATIVE)
		buffer_printf(table->text, "System call usage summary for %s mode:\n",
			      abi_mode_name(abi));
	measure_columns(table);
	print_row(table, NULL);
	print_rule(table);
	for (size_t i = 0; i < table->count; i++)
		print_row(table, table->rows[i]);
	print_rule(table);
	print_row(table, &table->total);
}

static void print_as_json(const struct table *table, enum abi abi)
{
	for (size_t i = 0; i < table->count; i++) {
		const struct row *row = table->rows[i];

		buffer_add_text(table->text, "{\"type\":\"summary\"");
		if (abi != ABI_NATIVE)
			buffer_printf(table->text, ",\"abi\":\"%s\"", abi_designator(abi));
		for (const enum summary_column *column = table->options->columns; *column;
		     column++) {
			buffer_printf(table->text, ",\"%s\":", columns[*column].json_key);
			if (*column == COLUMN_NAME)
				buffer_printf(table->text, "\"%s\"", row->name.data);
			else if (*column == COLUMN_PERCENT)
				buffer_printf(table->text, "%.2f", percent_of(table, row));
			else
				buffer_add_unsigned(table->text, value_of(row, *column));
		}
		buffer_add_text(table->text, "}\n");
	}
}

static void print_table(const struct summary *summary, enum abi abi)
{
	AUTO_FREE struct row **rows = xcalloc(summary->rows[abi].count, sizeof(struct row *));
	struct table table = {.options = summary->options,
			      .text = &summary->output->pending,
			      .rows = rows,
			      .total = empty_row()};

	buffer_printf(&table.total.name, "total");
	MAP_FOR_EACH(&summary->rows[abi], struct row, row) {
		rows[table.count++] = row;
		table.total.calls += row->calls;
		table.total.errors += row->errors;
		add_timing(&table.total.chosen, row->chosen);
		add_timing(&table.total.wall, row->wall);
	}
	qsort_r(rows, table.count, sizeof(struct row *), compare_rows, &table);
	if (summary->options->as_json)
		print_as_json(&table, abi);
	else if (table.total.calls)
		print_as_text(&table, abi);
	buffer_release(&table.total.name);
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
