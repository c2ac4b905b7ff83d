#include "report/table.h"

#include "base/clock.h"
#include "base/memory.h"
#include "emit/fields.h"

#include "emit/json.h"
#include "emit/spelling.h"
#include <assert.h>

/* One long name at the end of a row must not make the rules wrap. */
#define LONGEST_LAST_RULE 40

struct table {
	const char *type;
	const struct table_column *columns;
	size_t column_count;
	bool as_json;

	struct buffer cells; /* Each row's cells and then its tail, with a NUL before each. */
	size_t cell_count;
	size_t first_total; /* A row's index, or SIZE_MAX. */
};

struct table *table_new(const char *type, const struct table_column *columns, size_t column_count,
			bool as_json)
{
	struct table *table = xcalloc(1, sizeof *table);

	*table = (struct table){.type = type,
				.columns = columns,
				.column_count = column_count,
				.as_json = as_json,
				.first_total = SIZE_MAX};
	return table;
}

/* Adding */

static const struct table_column *begin_cell(struct table *table)
{
	buffer_add_char(&table->cells, '\0');
	return &table->columns[table->cell_count++ % table->column_count];
}

static void end_cell(struct table *table)
{
	if (table->cell_count % table->column_count == 0)
		buffer_add_char(&table->cells, '\0');
}

void table_add_number(struct table *table, uint64_t value)
{
	enum cell_kind kind = begin_cell(table)->kind;
	struct buffer *cell = &table->cells;

	if (table->as_json) {
		json_add_integer(cell, value, false);
	} else if (kind == CELL_SECONDS) {
		buffer_printf(cell, "%.6f", (double)value / (double)NS_PER_SECOND);
	} else if (value || kind != CELL_COUNT_OR_BLANK) {
		buffer_add_unsigned(cell, kind == CELL_MICROSECONDS ? value / NS_PER_US : value);
	}
	end_cell(table);
}

void table_add_percent(struct table *table, uint64_t part, uint64_t whole)
{
	begin_cell(table);
	buffer_printf(&table->cells, "%.2f", whole ? 100 * (double)part / (double)whole : 0);
	end_cell(table);
}

void table_add_text(struct table *table, const char *text)
{
	begin_cell(table);
	if (text && table->as_json)
		json_add_string(&table->cells, bytes_of(text));
	else if (text)
		spell_name(&table->cells, text);
	end_cell(table);
}

void table_add_id(struct table *table, uint64_t id)
{
	if (id)
		table_add_number(table, id);
	else
		table_add_blank(table);
}

void table_add_blank(struct table *table)
{
	table_add_text(table, NULL);
}

struct fields table_row_tail(struct table *table)
{
	assert(table->cell_count && table->cell_count % table->column_count == 0);
	return (struct fields){&table->cells, table->as_json};
}

void table_begin_totals(struct table *table)
{
	table->first_total = table->cell_count / table->column_count;
}

/* Printing */

/* A row is an array of its cells and its tail. */
struct layout {
	const struct table *table;
	const char **cells;
	size_t row_count;
	size_t *widths;
	size_t last_column; /* That text shows. */
};

static const char **row_at(const struct layout *layout, size_t index)
{
	return layout->cells + index * (layout->table->column_count + 1);
}

static void print_json(const struct layout *layout, struct buffer *text)
{
	const struct table *table = layout->table;

	for (size_t index = 0; index < min_u64(layout->row_count, table->first_total); index++) {
		const char **row = row_at(layout, index);

		fields_begin_line(json_fields(text), table->type);
		for (size_t i = 0; i < table->column_count; i++) {
			if (table->columns[i].key && *row[i] &&
			    field_begin(json_fields(text), table->columns[i].key, JSON_ONLY))
				buffer_add_text(text, row[i]);
		}
		buffer_printf(text, "%s}\n", row[table->column_count]);
	}
}

static void measure(struct layout *layout)
{
	for (size_t i = 0; i < layout->table->column_count; i++) {
		const struct table_column *column = &layout->table->columns[i];

		if (!column->title)
			continue;

		size_t width = max_u64(column->width, strlen(column->title));
		for (size_t row = 0; row < layout->row_count; row++)
			width = max_u64(width, strlen(row_at(layout, row)[i]) +
						       (column->kind == CELL_TEXT));
		layout->widths[i] = width;
		layout->last_column = i;
	}
}

/* ROW is NULL for the titles. */
static void print_row(const struct layout *layout, const char **row, struct buffer *text)
{
	for (size_t i = 0; i <= layout->last_column; i++) {
		const struct table_column *column = &layout->table->columns[i];
		bool is_last = i == layout->last_column;
		int width = (int)layout->widths[i];

		if (column->kind == CELL_TEXT)
			width = is_last ? 0 : -width;
		if (column->title)
			buffer_printf(text, "%*s%c", width, row ? row[i] : column->title,
				      is_last ? '\n' : ' ');
	}
	if (row)
		buffer_add_text(text, row[layout->table->column_count]);
}

static void print_rule(const struct layout *layout, struct buffer *text)
{
	for (size_t i = 0; i < layout->last_column; i++) {
		buffer_add_repeated(text, '-', layout->widths[i]);
		buffer_add_text(text, layout->widths[i] ? " " : "");
	}
	buffer_add_repeated(text, '-',
			    min_u64(layout->widths[layout->last_column], LONGEST_LAST_RULE));
	buffer_add_char(text, '\n');
}

static void print_text(struct layout *layout, struct buffer *text)
{
	measure(layout);
	print_row(layout, NULL, text);
	for (size_t row = 0; row < layout->row_count; row++) {
		if (row == 0 || row == layout->table->first_total)
			print_rule(layout, text);
		print_row(layout, row_at(layout, row), text);
	}
}

void table_finish(struct table *table, struct buffer *text)
{
	size_t row_count = table->cell_count / table->column_count;
	size_t count = row_count * (table->column_count + 1);
	AUTO_FREE const char **cells = xcalloc(count + 1, sizeof(char *));
	AUTO_FREE size_t *widths = xcalloc(table->column_count, sizeof(size_t));
	struct layout layout = {table, cells, row_count, widths, 0};
	const char *cell = buffer_string(&table->cells);

	for (size_t i = 0; i < count; i++)
		cells[i] = cell += strlen(cell) + 1;
	if (table->as_json)
		print_json(&layout, text);
	else if (row_count)
		print_text(&layout, text);
	buffer_release(&table->cells);
	free(table);
}
