#include "report/marker_counts.h"

#include "base/diagnostics.h"
#include "base/memory.h"
#include "report/table.h"

#include <fnmatch.h>
#include <search.h>

struct row {
	char *name;
	uint64_t hits;
};

struct marker_counts {
	struct sink sink;
	const struct summary_options *options;
	struct output *output;
	bool names_unhit;

	void *by_name; /* For tsearch. */
	struct row **rows;
	size_t row_count, row_capacity;
	uint64_t hits;
};

static struct marker_counts *counts_of(struct sink *sink)
{
	return CONTAINER_OF(sink, struct marker_counts, sink);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct row *)a)->name, ((const struct row *)b)->name);
}

static int compare_for_table(const void *first, const void *second, void *context)
{
	const struct marker_counts *counts = context;
	const struct row *a = *(struct row *const *)first;
	const struct row *b = *(struct row *const *)second;

	if (counts->options->sort_by == COLUMN_NAME || a->hits == b->hits)
		return compare_names(a, b);
	return a->hits > b->hits ? -1 : 1;
}

static struct row *row_for(struct marker_counts *counts, const char *name)
{
	struct row **found = tfind(&(struct row){(char *)name, 0}, &counts->by_name, compare_names);
	if (found)
		return *found;

	struct row *row = xcalloc(1, sizeof *row);
	row->name = xstrdup(name);
	if (!tsearch(row, &counts->by_name, compare_names))
		die("Out of memory");
	counts->rows = array_grow(counts->rows, counts->row_count, &counts->row_capacity,
				  sizeof(struct row *));
	counts->rows[counts->row_count++] = row;
	return row;
}

static void accept_event(struct sink *sink, const struct event *event)
{
	struct marker_counts *counts = counts_of(sink);

	if (event->kind != EVENT_MARKER ||
	    !selection_wants_activity(counts->options->selection, event))
		return;
	row_for(counts, event->marker->name)->hits++;
	counts->hits++;
}

static void add_row(struct table *table, const char *name, uint64_t hits, uint64_t all_hits)
{
	table_add_percent(table, hits, all_hits);
	table_add_number(table, hits);
	table_add_text(table, name);
}

static void print_table(struct marker_counts *counts)
{
	static const struct table_column columns[] = {
		{"% hits", "percent", CELL_PERCENT, 6},
		{"hits", "hits", CELL_COUNT, 9},
		{"marker", "name", CELL_TEXT, 16},
	};
	struct table *table = table_new("marker_summary", columns, ARRAY_LENGTH(columns),
					counts->options->as_json);

	qsort_r(counts->rows, counts->row_count, sizeof(struct row *), compare_for_table, counts);
	for (size_t i = 0; i < counts->row_count; i++)
		add_row(table, counts->rows[i]->name, counts->rows[i]->hits, counts->hits);
	table_begin_totals(table);
	add_row(table, "total", counts->hits, counts->hits);
	if (!counts->options->as_json)
		buffer_add_text(&counts->output->pending, "\nMarkers by hits:\n");
	table_finish(table, &counts->output->pending);
	output_flush(counts->output);
}

static bool has_hit(const struct marker_counts *counts, const char *glob)
{
	for (size_t i = 0; i < counts->row_count; i++) {
		if (fnmatch(glob, counts->rows[i]->name, 0) == 0)
			return true;
	}
	return false;
}

static void free_row(void *row)
{
	free(((struct row *)row)->name);
	free(row);
}

static bool finish_counts(struct sink *sink)
{
	struct marker_counts *counts = counts_of(sink);
	const struct selection *selection = counts->options->selection;

	if (counts->output && counts->hits)
		print_table(counts);
	for (size_t i = 0; counts->names_unhit && i < selection->marker_count; i++) {
		if (!has_hit(counts, selection->markers[i]))
			say("--usdt pattern '%s' matched no recorded hit", selection->markers[i]);
	}
	tdestroy(counts->by_name, free_row);
	free(counts->rows);
	free(counts);
	return true;
}

struct sink *marker_counts_new(const struct summary_options *options, struct output *output,
			       bool names_unhit)
{
	struct marker_counts *counts = xcalloc(1, sizeof *counts);

	*counts = (struct marker_counts){
		.sink = {.accept = accept_event, .finish = finish_counts},
		.options = options,
		.output = output,
		.names_unhit = names_unhit,
	};
	return &counts->sink;
}
