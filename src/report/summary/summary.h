/* The tables of -c. */
#pragma once

#include "event/sink.h"
#include "event/stack.h"
#include "filter/selection.h"
#include "report/format.h"
#include "report/output.h"

enum summary_column {
	COLUMN_NONE,
	COLUMN_PERCENT,
	COLUMN_TOTAL,
	COLUMN_MIN,
	COLUMN_MAX,
	COLUMN_AVERAGE,
	COLUMN_WALL_TOTAL,
	COLUMN_WALL_MIN,
	COLUMN_WALL_MAX,
	COLUMN_WALL_AVERAGE,
	COLUMN_P50,
	COLUMN_P99,
	COLUMN_P999,
	COLUMN_CALLS,
	COLUMN_ERRORS,
	COLUMN_BYTES_READ,
	COLUMN_BYTES_WRITTEN,
	COLUMN_NAME,
	COLUMN_KINDS,
};

enum summary_grouping {
	BY_SYSCALL,
	BY_THREAD,
	BY_PROCESS,
	BY_FILE,
	BY_ERRNO,
	BY_PEER, /* It has a table of its own. */
};

struct summary_options {
	const struct selection *selection;
	enum summary_column columns[COLUMN_KINDS]; /* Ends with COLUMN_NONE. */
	enum summary_column sort_by;
	bool wall_clock; /* For the columns that do not say which clock they mean. */
	uint64_t overhead_ns;
	bool as_json;
	enum summary_grouping by;
	unsigned fd_details;  /* For the names of files. */
	uint64_t interval_ns; /* 0 for none. */

	/* Set by summary_options_resolve. */
	bool needs_percentiles, needs_bytes;
};

void summary_options_init(struct summary_options *options, const struct selection *selection);
/* For -S and -U. These end the program on a bad name. */
void summary_parse_sort(struct summary_options *options, const char *name);
void summary_parse_columns(struct summary_options *options, const char *list);
/* After the last option. */
void summary_options_resolve(struct summary_options *options, bool columns_given);

struct sink *summary_new(const struct summary_options *options, struct output *output);
/* A table for each interval in which calls have ended. */
struct sink *summary_intervals_new(const struct summary_options *options, struct output *output);

/* What -k adds to the summary: the call stacks that cost most. */
struct sink *top_stacks_new(const struct summary_options *options, enum stack_detail detail,
			    struct output *output);
/* The tables of markers, page faults and CPU samples that -c adds. Without OUTPUT, no table is
 * printed. With NAMES_UNHIT, patterns that matched no hit are named. */
struct sink *activity_counts_new(const struct summary_options *options,
				 const struct trace_format *format, struct output *output,
				 bool names_unhit);
/* The table of --summary-by=peer. */
struct sink *peer_summary_new(const struct summary_options *options, struct output *output);
/* The table of -c --locks: locks by the time that was spent waiting for them. */
struct sink *lock_ranking_new(const struct summary_options *options, struct output *output);
/* The tables of -c --sched: where the calls' time went, by syscall, thread and process. */
struct sink *schedule_summary_new(const struct summary_options *options, struct output *output);
