#include "report/summary/rows.h"

#include "base/memory.h"
#include "emit/fields.h"
#include "report/table.h"

/* A program can use any number of files, threads and unknown calls. */
#define MAX_ROWS 65536
#define MAX_NAME_BYTES (16 << 20)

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
	[COLUMN_P50] = {"p50", "p50_ns", CELL_SECONDS, 8},
	[COLUMN_P99] = {"p99", "p99_ns", CELL_SECONDS, 8},
	[COLUMN_P999] = {"p99.9", "p999_ns", CELL_SECONDS, 8},
	[COLUMN_CALLS] = {"calls", "calls", CELL_COUNT, 9},
	[COLUMN_ERRORS] = {"errors", "errors", CELL_COUNT_OR_BLANK, 9},
	[COLUMN_BYTES_READ] = {"bytes-read", "bytes_read", CELL_COUNT, 13},
	[COLUMN_BYTES_WRITTEN] = {"bytes-written", "bytes_written", CELL_COUNT, 13},
};

/* What takes the place of COLUMN_NAME. */
static const struct {
	const char *type;
	struct table_column id, name;
} groupings[] = {
	[BY_SYSCALL] = {"summary", {0}, {"syscall", "name", CELL_TEXT, 16}},
	[BY_THREAD] = {"thread_summary",
		       {"tid", "pid", CELL_COUNT, 7},
		       {"thread", "comm", CELL_TEXT, 16}},
	[BY_PROCESS] = {"process_summary",
			{"pid", "pid", CELL_COUNT, 7},
			{"process", "comm", CELL_TEXT, 16}},
	[BY_FILE] = {"file_summary", {0}, {"file", "path", CELL_TEXT, 16}},
	[BY_ERRNO] = {"errno_summary", {0}, {"errno", "errno", CELL_TEXT, 16}},
};

static const struct {
	const char *name, *json_group;
} remainders[] = {
	[REMAINDER_SUCCESS] = {"(success)", "success"},
	[REMAINDER_SEVERAL] = {"(several)", "several"},
	[REMAINDER_OVERFLOW] = {"(other)", "other"},
	[REMAINDER_TOTAL] = {"total", NULL},
};

/* Counting */

static struct summary_row *add_row(struct summary_rows *rows, uint64_t key, const char *name)
{
	struct summary_row *row = xcalloc(1, sizeof *row);

	row->key = key;
	row->name = xstrdup(name);
	rows->name_bytes += strlen(name);
	map_put(&rows->by_key, key, row);
	return row;
}

struct summary_row *summary_rows_remainder(struct summary_rows *rows, enum remainder remainder)
{
	uint64_t key = UINT64_MAX - remainder;
	struct summary_row *row = map_get(&rows->by_key, key);

	if (!row)
		row = add_row(rows, key, remainders[remainder].name);
	row->remainder = remainder;
	return row;
}

struct summary_row *summary_rows_add(struct summary_rows *rows, uint64_t key, const char *name)
{
	if (rows->by_key.count >= MAX_ROWS || rows->name_bytes >= MAX_NAME_BYTES)
		return summary_rows_remainder(rows, REMAINDER_OVERFLOW);
	return add_row(rows, key, name);
}

static void free_row(void *pointer)
{
	struct summary_row *row = pointer;

	histogram_release(&row->latencies);
	free(row->name);
	free(row);
}

void summary_rows_release(struct summary_rows *rows)
{
	map_release(&rows->by_key, free_row);
	histogram_release(&rows->total.latencies);
	*rows = (struct summary_rows){0};
}

static struct timing timing_of(uint64_t ns)
{
	return (struct timing){ns, ns, ns};
}

void summary_row_add_totals(struct summary_row *row, const struct summary_options *options,
			    const struct call_totals *totals)
{
	timing_add(&row->chosen, options->wall_clock ? totals->wall : totals->system, !row->calls);
	timing_add(&row->wall, totals->wall, !row->calls);
	row->calls += totals->calls;
	row->errors += totals->errors;
}

void summary_row_count(struct summary_row *row, const struct summary_options *options,
		       const struct call *call, struct byte_counts bytes)
{
	uint64_t wall_ns = call->wall_ns - min_u64(call->wall_ns, options->overhead_ns);
	uint64_t system_ns = call->system_ns - min_u64(call->system_ns, options->overhead_ns);

	summary_row_add_totals(row, options,
			       &(struct call_totals){.calls = 1,
						     .errors = call->error != 0,
						     .system = timing_of(system_ns),
						     .wall = timing_of(wall_ns)});
	row->bytes.read += bytes.read;
	row->bytes.written += bytes.written;
	if (options->needs_percentiles)
		histogram_add(&row->latencies, wall_ns);
}

/* Printing */

static uint64_t value_of(const struct summary_row *row, enum summary_column column)
{
	static const unsigned per_mille[COLUMN_KINDS] = {
		[COLUMN_P50] = 500, [COLUMN_P99] = 990, [COLUMN_P999] = 999};
	const uint64_t values[COLUMN_KINDS] = {
		[COLUMN_PERCENT] = row->chosen.total_ns,
		[COLUMN_TOTAL] = row->chosen.total_ns,
		[COLUMN_MIN] = row->chosen.min_ns,
		[COLUMN_MAX] = row->chosen.max_ns,
		[COLUMN_AVERAGE] = row->chosen.total_ns / max_u64(row->calls, 1),
		[COLUMN_WALL_TOTAL] = row->wall.total_ns,
		[COLUMN_WALL_MIN] = row->wall.min_ns,
		[COLUMN_WALL_MAX] = row->wall.max_ns,
		[COLUMN_WALL_AVERAGE] = row->wall.total_ns / max_u64(row->calls, 1),
		[COLUMN_CALLS] = row->calls,
		[COLUMN_ERRORS] = row->errors,
		[COLUMN_BYTES_READ] = row->bytes.read,
		[COLUMN_BYTES_WRITTEN] = row->bytes.written,
	};

	return per_mille[column] ? histogram_percentile(&row->latencies, per_mille[column])
				 : values[column];
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct summary_row *a = *(struct summary_row *const *)left;
	const struct summary_row *b = *(struct summary_row *const *)right;
	const struct summary_options *options = context;
	enum summary_column column = options->sort_by;

	if (value_of(a, column) != value_of(b, column))
		return value_of(a, column) > value_of(b, column) ? -1 : 1;
	if ((column == COLUMN_NAME || options->by == BY_FILE) && strcmp(a->name, b->name) != 0)
		return strcmp(a->name, b->name);
	return a->key < b->key ? -1 : 1;
}

static size_t choose_columns(const struct summary_options *options, struct table_column *shown)
{
	size_t count = 0;

	for (const enum summary_column *column = options->columns; *column; column++) {
		if (*column == COLUMN_NAME && groupings[options->by].id.title)
			shown[count++] = groupings[options->by].id;
		shown[count++] =
			*column == COLUMN_NAME ? groupings[options->by].name : columns[*column];
	}
	return count;
}

static void add_identity(struct table *table, const struct summary_options *options,
			 const struct summary_row *row)
{
	bool has_id = groupings[options->by].id.title;

	if (has_id && row->remainder)
		table_add_blank(table);
	else if (has_id)
		table_add_number(table, row->key);
	if (row->remainder)
		table_add_text(table, options->as_json ? NULL : remainders[row->remainder].name);
	else
		table_add_text(table, row->name);
}

static void add_cells(struct table *table, const struct summary_options *options,
		      const struct summary_row *row, const struct summary_row *total)
{
	for (const enum summary_column *column = options->columns; *column; column++) {
		if (*column == COLUMN_NAME)
			add_identity(table, options, row);
		else if (*column != COLUMN_PERCENT)
			table_add_number(table, value_of(row, *column));
		else if (row == total)
			table_add_percent(table, 1, 1);
		else
			table_add_percent(table, row->chosen.total_ns, total->chosen.total_ns);
	}
}

void summary_rows_print(const struct summary_rows *rows, const struct summary_options *options,
			const char *json_members, struct buffer *text)
{
	AUTO_FREE struct summary_row **sorted =
		xcalloc(rows->by_key.count, sizeof(struct summary_row *));
	struct table_column shown[COLUMN_KINDS];
	struct table *table = table_new(groupings[options->by].type, shown,
					choose_columns(options, shown), options->as_json);
	struct summary_row total = rows->total;
	size_t count = 0;

	MAP_FOR_EACH(&rows->by_key, struct summary_row, row)
		sorted[count++] = row;
	qsort_r(sorted, count, sizeof(struct summary_row *), compare_rows, (void *)options);
	for (size_t i = 0; i < count; i++) {
		add_cells(table, options, sorted[i], &total);
		field_text(table_row_tail(table), "group", JSON_ONLY,
			   remainders[sorted[i]->remainder].json_group);
		if (options->as_json)
			buffer_add_text(table_row_tail(table).to, json_members);
	}
	total.remainder = REMAINDER_TOTAL;
	table_begin_totals(table);
	add_cells(table, options, &total, &total);
	table_finish(table, text);
}
