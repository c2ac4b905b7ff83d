#include "report/summary/summary.h"

#include "base/diagnostics.h"
#include "base/memory.h"

static const struct named_bits column_names[] = {
	{"time", COLUMN_PERCENT},
	{"time-percent", COLUMN_PERCENT},
	{"total-time", COLUMN_TOTAL},
	{"time-total", COLUMN_TOTAL},
	{"min-time", COLUMN_MIN},
	{"time-min", COLUMN_MIN},
	{"shortest", COLUMN_MIN},
	{"max-time", COLUMN_MAX},
	{"time-max", COLUMN_MAX},
	{"longest", COLUMN_MAX},
	{"avg-time", COLUMN_AVERAGE},
	{"time-avg", COLUMN_AVERAGE},
	{"wall-total", COLUMN_WALL_TOTAL},
	{"total-wall", COLUMN_WALL_TOTAL},
	{"wall-min", COLUMN_WALL_MIN},
	{"min-wall", COLUMN_WALL_MIN},
	{"wall-max", COLUMN_WALL_MAX},
	{"max-wall", COLUMN_WALL_MAX},
	{"wall-avg", COLUMN_WALL_AVERAGE},
	{"avg-wall", COLUMN_WALL_AVERAGE},
	{"p50", COLUMN_P50},
	{"median", COLUMN_P50},
	{"p99", COLUMN_P99},
	{"p99.9", COLUMN_P999},
	{"p999", COLUMN_P999},
	{"bytes-read", COLUMN_BYTES_READ},
	{"bytes-written", COLUMN_BYTES_WRITTEN},
	{"calls", COLUMN_CALLS},
	{"count", COLUMN_CALLS},
	{"errors", COLUMN_ERRORS},
	{"error", COLUMN_ERRORS},
	{"name", COLUMN_NAME},
	{"syscall", COLUMN_NAME},
	{"syscall-name", COLUMN_NAME},
	{"nothing", COLUMN_NONE},
	{"none", COLUMN_NONE},
	{NULL, 0},
};

/* -1 for an unknown name. Underscores do as well as hyphens. */
static int find_column(const char *name)
{
	AUTO_FREE char *hyphenated = xstrdup(name + strspn(name, " "));

	for (char *underscore; (underscore = strchr(hyphenated, '_'));)
		*underscore = '-';
	while (*hyphenated && strchr(hyphenated, '\0')[-1] == ' ')
		strchr(hyphenated, '\0')[-1] = '\0';
	return (int)named_bits_find(column_names, hyphenated);
}

void summary_options_init(struct summary_options *options, const struct selection *selection)
{
	*options = (struct summary_options){
		.selection = selection,
		.columns = {COLUMN_PERCENT, COLUMN_TOTAL, COLUMN_AVERAGE, COLUMN_CALLS,
			    COLUMN_ERRORS, COLUMN_NAME},
		.sort_by = COLUMN_TOTAL,
	};
}

void summary_parse_sort(struct summary_options *options, const char *name)
{
	int column = find_column(name);

	if (column < 0) {
		named_bits_advise(column_names);
		die_usage("invalid sortby: '%s'", name);
	}
	options->sort_by = (enum summary_column)column;
}

void summary_parse_columns(struct summary_options *options, const char *list)
{
	AUTO_FREE char *copy = xstrdup(list);
	bool listed[COLUMN_KINDS] = {false};
	size_t count = 0;

	memset(options->columns, 0, sizeof options->columns);
	for (char *rest = copy, *name; (name = strsep(&rest, ","));) {
		int column = find_column(name);

		if (column <= COLUMN_NONE) {
			named_bits_advise(column_names);
			die_usage("unknown column name: '%s'", name);
		}
		if (listed[column])
			die_usage("call summary column has been provided more than once: '%s' "
				  "(-U option residual: '%s')",
				  name, list + (name - copy));
		listed[column] = true;
		options->columns[count++] = (enum summary_column)column;
	}
	if (!listed[COLUMN_NAME])
		options->columns[count] = COLUMN_NAME;
}

static bool uses_any(const struct summary_options *options, enum summary_column first,
		     enum summary_column last)
{
	for (const enum summary_column *column = options->columns; *column; column++) {
		if (*column >= first && *column <= last)
			return true;
	}
	return options->sort_by >= first && options->sort_by <= last;
}

void summary_options_resolve(struct summary_options *options, bool columns_given)
{
	if (options->by == BY_FILE && !columns_given)
		summary_parse_columns(
			options, "time,total-time,avg-time,calls,errors,bytes-read,bytes-written");
	options->needs_percentiles = uses_any(options, COLUMN_P50, COLUMN_P999);
	options->needs_bytes = uses_any(options, COLUMN_BYTES_READ, COLUMN_BYTES_WRITTEN);
}
