/* Counts each call into its rows: by its name, or as --summary-by says. */
#pragma once

#include "report/summary/rows.h"

/* Only rows of syscalls have a table for each ABI. */
#define FIRST_TABLE ((enum abi)0)

struct summary_tally {
	const struct summary_options *options;
	/* Only calls by name are told apart by ABI. The rows may be released at any time. */
	struct summary_rows tables[ABI_COUNT];
	uint64_t lost_calls;
	const struct sink *sink;
};

/* SINK is the one that will pass its events on. */
void summary_tally_init(struct summary_tally *tally, const struct summary_options *options,
			struct sink *sink);
void summary_tally_accept(struct summary_tally *tally, const struct event *event);
void summary_tally_add_totals(struct summary_tally *tally, const struct call_totals *totals);
void summary_tally_release(struct summary_tally *tally);
