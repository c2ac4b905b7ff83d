#include "report/diff/print.h"

#include "abi/names.h"
#include "emit/fields.h"
#include "report/format.h"
#include "report/json_events.h"
#include "report/table.h"

/* JSON has all the rows. */
#define SHOWN_ROWS 20
#define SHOWN_OUTCOMES 5

struct printer {
	struct fields out;
	bool has_begun;
	struct buffer cell;
};

struct section {
	const char *heading;
	const char *type;
	const struct table_column *columns;
	size_t column_count;
	void (*add_row)(struct printer *printer, struct table *table, const void *item);
};

#define COLUMNS(...)                                                                               \
	(const struct table_column[]){__VA_ARGS__},                                                \
		ARRAY_LENGTH(((const struct table_column[]){__VA_ARGS__}))

static void print_heading(struct printer *printer, const char *heading)
{
	fields_words(printer->out, "%s%s\n", printer->has_begun ? "\n" : "", heading);
	printer->has_begun = true;
}

static size_t shown_of(const struct printer *printer, size_t count, size_t limit)
{
	return printer->out.as_json ? count : min_u64(count, limit);
}

static void print_rest(struct printer *printer, size_t count, size_t shown)
{
	if (shown < count)
		buffer_printf(printer->out.to, "... and %zu more, which --json lists\n",
			      count - shown);
}

/* These are valid until the next one. */

static const char *error_text(struct printer *printer, int error)
{
	printer->cell.length = 0;
	buffer_add_signed(&printer->cell, error);
	return errno_name((uint64_t)error) ? errno_name((uint64_t)error)
					   : buffer_string(&printer->cell);
}

static const char *ending_text(struct printer *printer, int status)
{
	printer->cell.length = 0;
	if (status >= 0) {
		buffer_printf(&printer->cell, "exited with %d", status);
	} else {
		buffer_add_text(&printer->cell, "killed by ");
		format_signal_name(&printer->cell, -status);
	}
	return buffer_string(&printer->cell);
}

/* Outcomes */

static void print_outcome(struct printer *printer, const struct witness *witness, size_t rank)
{
	struct fields out = printer->out;

	fields_begin_line(out, "diff_outcome");
	field_number(out, "rank", JSON_ONLY, rank);
	fields_open(out, "new", '{');
	field_text(out, "type", JSON_ONLY, "syscall");
	buffer_add_text(out.to, witness->quotation);
	fields_close(out, '}');
	fields_words(out, "    in the old run, ");
	if (witness->has_counterpart) {
		fields_open(out, "old", '{');
		if (witness->before < 0)
			field_text(out, "errno", "it failed with ",
				   error_text(printer, -witness->before));
		else if (witness->before > 0)
			field_signed(out, "ret", "it returned ", witness->before);
		else
			fields_words(out, "it succeeded");
		fields_close(out, '}');
	} else {
		field_choice(out, "old", NULL, "no such call failed in this way");
	}
	fields_end_line(out);
}

static void print_outcomes(struct printer *printer, const struct finding_list *list)
{
	size_t shown = shown_of(printer, list->count, SHOWN_OUTCOMES);

	for (size_t i = 0; i < shown; i++) {
		if (i < 2)
			print_heading(printer,
				      i ? "Later ones:" : "First call whose outcome differs:");
		print_outcome(printer, list->items[i], i + 1);
	}
	print_rest(printer, list->count, shown);
}

/* The end of the first process */

static void print_status(struct printer *printer, const struct ledger *ledger)
{
	struct fields out = printer->out;

	print_heading(printer, "The program ended differently:");
	fields_begin_line(out, "diff_exit");
	for (enum side side = OLD; side < SIDE_COUNT; side++) {
		const struct run_facts *run = &ledger->runs[side];

		fields_words(out, side == OLD ? "    old: " : "\n    new: ");
		if (!run->has_ended)
			fields_words(out, "no end was seen");
		else if (run->status >= 0)
			field_signed(out, side == OLD ? "old_status" : "new_status", "exited with ",
				     run->status);
		else
			field_signal(out, side == OLD ? "old_signal" : "new_signal", "killed by ",
				     -run->status);
	}
	fields_end_line(out);
}

/* Tables */

static void add_ending(struct printer *printer, struct table *table, const void *item)
{
	const struct ending_tally *ending = item;

	table_add_number(table, ending->counts[OLD]);
	table_add_number(table, ending->counts[NEW]);
	table_add_text(table, ending_text(printer, ending->status));
	table_add_text(table, ending->program);
}

static void add_error(struct printer *printer, struct table *table, const void *item)
{
	const struct error_tally *tally = item;

	table_add_number(table, tally->counts[OLD]);
	table_add_number(table, tally->counts[NEW]);
	table_add_text(table, error_text(printer, tally->error));
	table_add_text(table, tally->call->name);
}

static void add_count(UNUSED struct printer *printer, struct table *table, const void *item)
{
	const struct call_tally *call = item;

	table_add_number(table, call->runs[OLD].calls);
	table_add_number(table, call->runs[NEW].calls);
	table_add_text(table, call->name);
}

static void add_time(UNUSED struct printer *printer, struct table *table, const void *item)
{
	const struct call_tally *call = item;

	table_add_number(table, call->runs[OLD].total_ns);
	table_add_number(table, call->runs[NEW].total_ns);
	for (enum side side = OLD; side < SIDE_COUNT; side++)
		table_add_number(table, max_u64(call->runs[side].longest_wait_ns,
						call->runs[side].longest_other_ns));
	table_add_text(table, call->name);
}

static void add_place(struct printer *printer, struct table *table, const void *item)
{
	const struct place *place = item;
	enum side side = place->runs[NEW].calls ? NEW : OLD;
	int error = place->runs[side].error;

	table_add_text(table, side == NEW ? "new" : "old");
	table_add_text(table, place->kind == PLACE_FILE ? "file" : "address");
	table_add_number(table, place->runs[side].calls);
	table_add_text(table, error ? error_text(printer, error) : NULL);
	table_add_text(table, place->name);
}

static const struct section endings = {
	"Children that ended differently:", "diff_child",
	COLUMNS({"old", "old_count", CELL_COUNT, 9}, {"new", "new_count", CELL_COUNT, 9},
		{"ending", "ending", CELL_TEXT, 16}, {"program", "comm", CELL_TEXT, 16}),
	add_ending};

static const struct section errors = {
	"Errors that changed most:", "diff_errors",
	COLUMNS({"old", "old_errors", CELL_COUNT, 9}, {"new", "new_errors", CELL_COUNT, 9},
		{"errno", "errno", CELL_TEXT, 16}, {"syscall", "name", CELL_TEXT, 16}),
	add_error};

static const struct section counts = {"Counts that changed most:", "diff_calls",
				      COLUMNS({"old", "old_calls", CELL_COUNT, 9},
					      {"new", "new_calls", CELL_COUNT, 9},
					      {"syscall", "name", CELL_TEXT, 16}),
				      add_count};

static const struct section times = {"Times that changed most, in seconds:", "diff_time",
				     COLUMNS({"old", "old_total_ns", CELL_SECONDS, 9},
					     {"new", "new_total_ns", CELL_SECONDS, 9},
					     {"old longest", "old_max_ns", CELL_SECONDS, 11},
					     {"new longest", "new_max_ns", CELL_SECONDS, 11},
					     {"syscall", "name", CELL_TEXT, 16}),
				     add_time};

static const struct table_column place_columns[] = {
	{NULL, "run", CELL_TEXT, 0},       {"kind", "kind", CELL_TEXT, 7},
	{"calls", "calls", CELL_COUNT, 9}, {"errno", "errno", CELL_TEXT, 8},
	{"name", "name", CELL_TEXT, 16},
};

static const struct section places[SIDE_COUNT] = {
	[OLD] = {"Only the old run touched:", "diff_only", place_columns,
		 ARRAY_LENGTH(place_columns), add_place},
	[NEW] = {"Only the new run touched:", "diff_only", place_columns,
		 ARRAY_LENGTH(place_columns), add_place},
};

static void print_section(struct printer *printer, const struct section *section,
			  const struct finding_list *list)
{
	if (!list->count)
		return;

	size_t shown = shown_of(printer, list->count, SHOWN_ROWS);
	struct table *table = table_new(section->type, section->columns, section->column_count,
					printer->out.as_json);

	print_heading(printer, section->heading);
	for (size_t i = 0; i < shown; i++)
		section->add_row(printer, table, list->items[i]);
	table_finish(table, printer->out.to);
	print_rest(printer, list->count, shown);
}

void findings_print(const struct findings *findings, const struct ledger *ledger, bool as_json,
		    struct buffer *text)
{
	struct printer printer = {.out = {text, as_json}};

	print_outcomes(&printer, &findings->outcomes);
	if (findings->status_differs)
		print_status(&printer, ledger);
	print_section(&printer, &endings, &findings->endings);
	print_section(&printer, &errors, &findings->errors);
	print_section(&printer, &counts, &findings->counts);
	print_section(&printer, &times, &findings->times);
	print_section(&printer, &places[OLD], &findings->places[OLD]);
	print_section(&printer, &places[NEW], &findings->places[NEW]);
	buffer_release(&printer.cell);
}
