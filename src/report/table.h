/*
 * A report's table, in the look of -c or as JSON Lines. Cells are added from left to right and row
 * by row, in the order in which they are to be printed:
 *
 *	static const struct table_column columns[] = {
 *		{"seconds", "total_ns", CELL_SECONDS, 11},
 *		{"lock", "name", CELL_TEXT, 16},
 *	};
 *	struct table *table = table_new("lock_summary", columns, ARRAY_LENGTH(columns), as_json);
 *
 *	table_add_number(table, 1500000);
 *	table_add_text(table, "pool->lock");
 *	table_finish(table, &output->pending);
 */
#pragma once

#include "base/buffer.h"
#include "emit/fields.h"

enum cell_kind {
	CELL_COUNT,
	CELL_COUNT_OR_BLANK, /* In text, 0 is left out. */
	CELL_SECONDS,        /* Given in nanoseconds, which JSON keeps. */
	CELL_MICROSECONDS,   /* The same. */
	CELL_PERCENT,
	CELL_TEXT, /* The table escapes it. */
};

struct table_column {
	const char *title; /* NULL if only JSON has the column. */
	const char *key;   /* NULL if only text has it. */
	enum cell_kind kind;
	unsigned width; /* The least; it grows to fit. */
};

struct table;

/* TYPE is that of the JSON rows. It and COLUMNS must outlast the table. */
struct table *table_new(const char *type, const struct table_column *columns, size_t column_count,
			bool as_json);

/* For a column of any kind but CELL_PERCENT and CELL_TEXT. */
void table_add_number(struct table *table, uint64_t value);
void table_add_percent(struct table *table, uint64_t part, uint64_t whole);
/* NULL is a blank. */
void table_add_text(struct table *table, const char *text);
/* For a column of any kind. JSON leaves the member out. */
void table_add_blank(struct table *table);

/* 0 is a blank. */
void table_add_id(struct table *table, uint64_t id);
/* After a row's last cell: for what else it has, such as a stack. In text that is whole lines. */
struct fields table_row_tail(struct table *table);
/* The rows from here on come under a rule. JSON leaves them out. */
void table_begin_totals(struct table *table);

/* Adds the table to TEXT, and frees it. With no rows, it prints nothing. */
void table_finish(struct table *table, struct buffer *text);
