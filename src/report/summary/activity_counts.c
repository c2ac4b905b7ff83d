#include "report/summary/summary.h"

#include "base/diagnostics.h"
#include "base/memory.h"
#include "report/table.h"

#include <fnmatch.h>
#include <search.h>

/* A program can map files without end. */
#define ROW_LIMIT 65536
#define OTHER "[other]"
#define UNKNOWN "[unknown]"

struct row {
	const char *name;   /* Of a mapping or a function. */
	const char *module; /* Of a function; else empty. */
	uint64_t count, major_count, cpu_ns;
};

struct tally {
	void *by_name; /* For tsearch. */
	struct row **rows;
	size_t count, capacity;
	struct row total;
};

struct layout {
	const char *type;
	const struct table_column *columns;
	size_t column_count;
	const char *heading;
	bool of_samples, has_major, has_module;
};

struct activity_counts {
	struct sink sink;
	const struct summary_options *options;
	const struct trace_format *format;
	struct output *output; /* NULL for no tables. */
	bool names_unhit;
	struct tally markers, faults_by_mapping, faults_by_function, samples;
};

/* clang-format off */
#define FAULT_COLUMNS \
	{"% faults", "percent", CELL_PERCENT, 8}, \
	{"faults", "faults", CELL_COUNT, 9}, \
	{"major", "major", CELL_COUNT_OR_BLANK, 9}
#define FUNCTION_COLUMNS \
	{"function", "function", CELL_TEXT, 16}, \
	{"module", "module", CELL_TEXT, 16}
/* clang-format on */

static const struct table_column mapping_columns[] = {
	FAULT_COLUMNS,
	{"mapping", "mapping", CELL_TEXT, 16},
};
static const struct table_column marker_columns[] = {
	{"% hits", "percent", CELL_PERCENT, 6},
	{"hits", "hits", CELL_COUNT, 9},
	{"marker", "name", CELL_TEXT, 16},
};
static const struct table_column function_columns[] = {FAULT_COLUMNS, FUNCTION_COLUMNS};
static const struct table_column sample_columns[] = {
	{"% cpu", "percent", CELL_PERCENT, 6},
	{"seconds", "cpu_ns", CELL_SECONDS, 11},
	{"samples", "samples", CELL_COUNT, 9},
	FUNCTION_COLUMNS,
};

static const struct layout by_mapping = {"fault_mapping_summary", mapping_columns,
					 ARRAY_LENGTH(mapping_columns), "", .has_major = true};
static const struct layout by_function = {
	"fault_function_summary", function_columns,  ARRAY_LENGTH(function_columns), "",
	.has_major = true,        .has_module = true};
static const struct layout of_samples = {
	"sample_summary",   sample_columns,    ARRAY_LENGTH(sample_columns), "",
	.of_samples = true, .has_module = true};
static const struct layout of_markers = {"marker_summary", marker_columns,
					 ARRAY_LENGTH(marker_columns),
					 .heading = "\nMarkers by hits:\n"};

/* Counting */

static int compare_names(const void *first, const void *second)
{
	const struct row *a = first, *b = second;
	int order = strcmp(a->name, b->name);

	return order ? order : strcmp(a->module, b->module);
}

static struct row *add_row(struct tally *tally, const struct row *like)
{
	struct row *row = xcalloc(1, sizeof *row);

	row->name = xstrdup(like->name);
	row->module = xstrdup(like->module);
	if (!tsearch(row, &tally->by_name, compare_names))
		die("Out of memory");
	tally->rows = array_grow(tally->rows, tally->count, &tally->capacity, sizeof(struct row *));
	tally->rows[tally->count++] = row;
	return row;
}

static void add_event(struct row *row, const struct event *event)
{
	row->count++;
	if (event->kind == EVENT_SAMPLE)
		row->cpu_ns += event->sample_period_ns;
	else if (event->kind == EVENT_PAGE_FAULT)
		row->major_count += event->fault.major;
}

static void count(struct tally *tally, const char *name, const char *module,
		  const struct event *event)
{
	struct row key = {.name = name ? name : UNKNOWN, .module = module ? module : ""};
	struct row **found = tfind(&key, &tally->by_name, compare_names);

	if (!found && tally->count >= ROW_LIMIT) {
		key = (struct row){.name = OTHER, .module = ""};
		found = tfind(&key, &tally->by_name, compare_names);
	}
	add_event(found ? *found : add_row(tally, &key), event);
	add_event(&tally->total, event);
}

static void accept_event(struct sink *sink, const struct event *event)
{
	struct activity_counts *counts = CONTAINER_OF(sink, struct activity_counts, sink);
	struct frame code = {0};

	if (event->kind == EVENT_MARKER)
		count(&counts->markers, event->marker->name, NULL, event);
	if (!event_is(event, EVENT_NEEDS_STACK) || !counts->output)
		return;
	format_running_code(counts->format, event, &code);
	if (event->kind == EVENT_SAMPLE) {
		count(&counts->samples, code.symbol, code.module, event);
	} else {
		count(&counts->faults_by_mapping, event->fault.mapping, NULL, event);
		count(&counts->faults_by_function, code.symbol, code.module, event);
	}
}

/* Printing */

static int compare_for_table(const void *first, const void *second, void *context)
{
	const struct activity_counts *counts = context;
	const struct row *a = *(struct row *const *)first;
	const struct row *b = *(struct row *const *)second;

	if (counts->options->sort_by == COLUMN_NAME || a->count == b->count)
		return compare_names(a, b);
	return a->count > b->count ? -1 : 1;
}

static void print_row(struct table *table, const struct layout *layout, const struct row *row,
		      uint64_t all)
{
	table_add_percent(table, row->count, all);
	if (layout->of_samples)
		table_add_number(table, row->cpu_ns);
	table_add_number(table, row->count);
	if (layout->has_major)
		table_add_number(table, row->major_count);
	table_add_text(table, row->name);
	if (layout->has_module)
		table_add_text(table, row->module && *row->module ? row->module : NULL);
}

static void free_row(void *pointer)
{
	struct row *row = pointer;

	free((char *)row->name);
	free((char *)row->module);
	free(row);
}

static void print_table(struct activity_counts *counts, struct tally *tally,
			const struct layout *layout)
{

	struct table *table = table_new(layout->type, layout->columns, layout->column_count,
					counts->options->as_json);

	qsort_r(tally->rows, tally->count, sizeof(struct row *), compare_for_table, counts);
	for (size_t i = 0; i < tally->count; i++)
		print_row(table, layout, tally->rows[i], tally->total.count);
	table_begin_totals(table);
	tally->total.name = "total";
	print_row(table, layout, &tally->total, tally->total.count);
	fields_words((struct fields){&counts->output->pending, counts->options->as_json}, "%s",
		     layout->heading);
	table_finish(table, &counts->output->pending);
	output_flush(counts->output);
}

static void print_and_release(struct activity_counts *counts, struct tally *tally,
			      const struct layout *layout)
{
	if (counts->output && tally->count)
		print_table(counts, tally, layout);
	tdestroy(tally->by_name, free_row);
	free(tally->rows);
}

static bool has_hit(const struct tally *markers, const char *glob)
{
	for (size_t i = 0; i < markers->count; i++) {
		if (fnmatch(glob, markers->rows[i]->name, 0) == 0)
			return true;
	}
	return false;
}

static bool finish_counts(struct sink *sink)
{
	struct activity_counts *counts = CONTAINER_OF(sink, struct activity_counts, sink);
	const struct selection *selection = counts->options->selection;

	for (size_t i = 0; counts->names_unhit && i < selection->marker_count; i++) {
		if (!has_hit(&counts->markers, selection->markers[i]))
			say("--usdt pattern '%s' matched no recorded hit", selection->markers[i]);
	}
	print_and_release(counts, &counts->markers, &of_markers);
	print_and_release(counts, &counts->faults_by_mapping, &by_mapping);
	print_and_release(counts, &counts->faults_by_function, &by_function);
	print_and_release(counts, &counts->samples, &of_samples);
	free(counts);
	return true;
}

struct sink *activity_counts_new(const struct summary_options *options,
				 const struct trace_format *format, struct output *output,
				 bool names_unhit)
{
	struct activity_counts *counts = xcalloc(1, sizeof *counts);

	*counts = (struct activity_counts){
		.sink = {.accept = accept_event, .finish = finish_counts},
		.options = options,
		.format = format,
		.output = output,

		.names_unhit = names_unhit,
	};
	return &counts->sink;
}
