/* The rows of one summary table: counting into them, and printing them. */
#pragma once

#include "base/histogram.h"
#include "base/map.h"
#include "event/sink.h"
#include "report/summary/summary.h"

struct byte_counts {
	uint64_t read, written;
};

/* Rows that stand for no one thread, file or error. */
enum remainder {
	REMAINDER_NONE,
	REMAINDER_SUCCESS,
	REMAINDER_SEVERAL,
	REMAINDER_OVERFLOW,
	REMAINDER_TOTAL,
};

struct summary_row {
	uint64_t key; /* The tid or pid, for those tables. Rows that tie are in its order. */
	char *name;
	enum remainder remainder;

	uint64_t calls;
	uint64_t errors;
	struct timing chosen;
	struct timing wall;
	struct histogram latencies; /* Empty unless a percentile is asked for. */
	struct byte_counts bytes;
};

/* All zero is an empty table. */
struct summary_rows {
	struct map by_key;
	size_t name_bytes;
	struct summary_row total; /* Counted apart, since a call can be in two rows. */
};

/* KEY is below 2^63. When the table is full, the row is REMAINDER_OVERFLOW. */
struct summary_row *summary_rows_add(struct summary_rows *rows, uint64_t key, const char *name);
struct summary_row *summary_rows_remainder(struct summary_rows *rows, enum remainder remainder);
void summary_rows_release(struct summary_rows *rows);

void summary_row_count(struct summary_row *row, const struct summary_options *options,
		       const struct call *call, struct byte_counts bytes);

void summary_row_add_totals(struct summary_row *row, const struct summary_options *options,
			    const struct call_totals *totals);
/* JSON_MEMBERS go into each JSON row. */
void summary_rows_print(const struct summary_rows *rows, const struct summary_options *options,
			const char *json_members, struct buffer *text);
