#include "diff/print.h"

#include "abi/names.h"
#include "report/format.h"
#include "report/json_members.h"
#include "report/table.h"

/* JSON has all the rows. */
#define SHOWN_ROWS 20
#define SHOWN_OUTCOMES 5

struct printer {
	struct buffer *text;
	bool as_json;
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
	if (!printer->as_json)
		buffer_printf(printer->text, "%s%s\n", printer->has_begun ? "\n" : "", heading);
	printer->has_begun = true;
}

static size_t shown_of(const struct printer *printer, size_t count, size_t limit)
{
	return printer->as_json ? count : min_u64(count, limit);
}

static void print_rest(struct printer *printer, size_t count, size_t shown)
{
	if (shown < count)
		buffer_printf(printer->text, "... and %zu more, which --json lists\n",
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

static void print_outcome_as_json(struct printer *printer, const struct witness *witness,
				  size_t rank)
{
	struct buffer *text = printer->text;

	json_member_number(text, "{\"type\":\"diff_outcome\",\"rank\":", rank);
	buffer_printf(text, ",\"new\":%s,\"old\":", witness->quotation);
	if (!witness->has_counterpart)
		buffer_add_text(text, "null");
	else if (witness->before < 0)
		json_member_text(text, "{\"errno\":", error_text(printer, -witness->before));
	else if (witness->before > 0)
		json_member_number(text, "{\"ret\":", (uint64_t)witness->before);
	else
		buffer_add_char(text, '{');
	buffer_add_text(text, witness->has_counterpart ? "}}\n" : "}\n");
}

static void print_outcome_as_text(struct printer *printer, const struct witness *witness)
{
	struct buffer *text = printer->text;

	buffer_printf(text, "%s    in the old run, ", witness->quotation);
	if (!witness->has_counterpart)
		buffer_add_text(text, "no such call failed in this way\n");
	else if (witness->before < 0)
		buffer_printf(text, "it failed with %s\n", error_text(printer, -witness->before));
	else if (witness->before > 0)
		buffer_printf(text, "it returned %d\n", witness->before);
	else
		buffer_add_text(text, "it succeeded\n");
}

static void print_outcomes(struct printer *printer, const struct finding_list *list)
{
	size_t shown = shown_of(printer, list->count, SHOWN_OUTCOMES);

	for (size_t i = 0; i < shown; i++) {
		if (i < 2)
			print_heading(printer,
				      i ? "Later ones:" : "First call whose outcome differs:");
		if (printer->as_json)
			print_outcome_as_json(printer, list->items[i], i + 1);
		else
			print_outcome_as_text(printer, list->items[i]);
	}
	print_rest(printer, list->count, shown);
}

/* The end of the first process */

static void add_status_member(struct printer *printer, const char *prefix, int status)
{
	if (status >= 0) {
		buffer_printf(printer->text, ",\"%sstatus\":%d", prefix, status);
		return;
	}
	buffer_printf(printer->text, ",\"%ssignal\":\"", prefix);
	format_signal_name(printer->text, -status);
	buffer_add_char(printer->text, '"');
}

static void print_status(struct printer *printer, const struct ledger *ledger)
{
	print_heading(printer, "The program ended differently:");
	buffer_add_text(printer->text, printer->as_json ? "{\"type\":\"diff_exit\"" : "");
	for (enum side side = OLD; side < SIDE_COUNT; side++) {
		const struct run_facts *run = &ledger->runs[side];

		if (!printer->as_json)
			buffer_printf(printer->text, "    %s: %s\n", side == OLD ? "old" : "new",
				      run->has_ended ? ending_text(printer, run->status)
						     : "no end was seen");
		else if (run->has_ended)
			add_status_member(printer, side == OLD ? "old_" : "new_", run->status);
	}
	buffer_add_text(printer->text, printer->as_json ? "}\n" : "");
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
	struct table *table =
		table_new(section->type, section->columns, section->column_count, printer->as_json);

	print_heading(printer, section->heading);
	for (size_t i = 0; i < shown; i++)
		section->add_row(printer, table, list->items[i]);
	table_finish(table, printer->text);
	print_rest(printer, list->count, shown);
}

void findings_print(const struct findings *findings, const struct ledger *ledger, bool as_json,
		    struct buffer *text)
{
	struct printer printer = {.text = text, .as_json = as_json};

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
