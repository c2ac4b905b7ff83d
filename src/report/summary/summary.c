#include "report/summary/summary.h"

#include "base/clock.h"
#include "base/memory.h"
#include "emit/fields.h"
#include "report/line_prefix.h"
#include "report/summary/tally.h"
#include <inttypes.h>

struct summary {
	struct sink sink;
	struct output *output;
	struct summary_tally tally;

	/* For intervals. The first three are moments of CLOCK_MONOTONIC. */
	uint64_t first_ns, interval_start_ns, latest_event_ns;
	uint64_t first_realtime_ns;
};

static struct summary *summary_of(struct sink *sink)
{
	return CONTAINER_OF(sink, struct summary, sink);
}

static bool has_calls(const struct summary *summary)
{
	for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
		if (summary->tally.tables[abi].total.calls)
			return true;
	}
	return false;
}

/* Leaves the tables empty. */
static void print_tables(struct summary *summary, const char *json_members)
{
	const struct summary_options *options = summary->tally.options;
	struct buffer *text = &summary->output->pending;
	uint64_t lost = summary->tally.lost_calls;

	for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
		struct summary_rows *rows = &summary->tally.tables[abi];
		AUTO_BUFFER struct buffer members = {0};

		buffer_add_text(&members, json_members);
		if (lost)
			field_number(json_fields(&members), "lost_calls", JSON_ONLY, lost);
		if (!abi_is_native(abi) && rows->total.calls) {
			fields_words((struct fields){text, options->as_json},
				     "System call usage summary for %s bit mode:\n",
				     abi_designator(abi));
			field_text(json_fields(&members), "abi", JSON_ONLY, abi_designator(abi));
		}
		if (rows->total.calls)
			summary_rows_print(rows, options, buffer_string(&members), text);
		summary_rows_release(rows);
	}
	if (lost)
		fields_words((struct fields){text, options->as_json},
			     "%" PRIu64 " more calls were lost, and are not counted\n", lost);
	summary->tally.lost_calls = 0;
}

static struct sink *new_sink(struct sink sink, const struct summary_options *options,
			     struct output *output)
{
	struct summary *summary = xcalloc(1, sizeof *summary);

	*summary = (struct summary){.sink = sink, .output = output};
	summary_tally_init(&summary->tally, options, &summary->sink);
	return &summary->sink;
}

static bool free_summary(struct summary *summary)
{
	output_flush(summary->output);
	summary_tally_release(&summary->tally);
	free(summary);
	return true;
}

/* The whole run */

static void accept_event(struct sink *sink, const struct event *event)
{
	summary_tally_accept(&summary_of(sink)->tally, event);
}

static void add_totals(struct sink *sink, const struct call_totals *totals)
{
	summary_tally_add_totals(&summary_of(sink)->tally, totals);
}

static bool finish_summary(struct sink *sink)
{
	struct summary *summary = summary_of(sink);
	const struct summary_options *options = summary->tally.options;

	if (options->interval_ns && !options->as_json && has_calls(summary))
		buffer_add_text(&summary->output->pending, "Whole run:\n");
	/* strace prints no empty table, but here it is the answer: the program was idle. */
	if (options->selection->duration_ns && !has_calls(summary))
		summary_rows_print(&summary->tally.tables[FIRST_TABLE], options, "",
				   &summary->output->pending);
	print_tables(summary, "");
	return free_summary(summary);
}

struct sink *summary_new(const struct summary_options *options, struct output *output)
{
	struct sink *sink = new_sink((struct sink){.accept = accept_event,
						   .finish = finish_summary,
						   .add_totals = add_totals},
				     options, output);

	if (sink->spares && options->by == BY_SYSCALL && !options->needs_percentiles &&
	    !options->overhead_ns)
		sink->spares |= SPARES_CALLS;
	return sink;
}

/* Intervals */

static void print_interval(struct summary *summary, uint64_t end_ns)
{
	const struct summary_options *options = summary->tally.options;
	uint64_t from_ns = summary->interval_start_ns - summary->first_ns;
	uint64_t to_ns = end_ns - summary->first_ns;
	unsigned digits = options->interval_ns % NS_PER_MS ? 6 : 3;
	struct buffer *text = &summary->output->pending;
	AUTO_BUFFER struct buffer members = {0};

	if (!has_calls(summary))
		return;
	output_begin_line(summary->output);
	struct fields out = {options->as_json ? &members : text, options->as_json};
	field_number(out, "interval", JSON_ONLY, from_ns / options->interval_ns + 1);
	field_number(out, "time_us", JSON_ONLY, (summary->first_realtime_ns + from_ns) / NS_PER_US);
	field_number(out, "interval_ns", JSON_ONLY, to_ns - from_ns);
	if (!out.as_json) {
		field_seconds(out, NULL, "Interval from ", from_ns, digits);
		field_seconds(out, NULL, " to ", to_ns, digits);
		fields_words(out, " s:\n");
	}
	print_tables(summary, buffer_string(&members));
	fields_words(out, "\n");
	output_commit(summary->output);
}

/* Events alone decide what a table holds, so a replay, which is never woken, prints the same. */
static uint64_t advance_to(struct sink *sink, uint64_t now_ns)
{
	struct summary *summary = summary_of(sink);
	uint64_t interval_ns = summary->tally.options->interval_ns;
	uint64_t end_ns = summary->interval_start_ns + interval_ns;

	if (summary->first_ns && now_ns >= end_ns) {
		print_interval(summary, end_ns);
		summary->interval_start_ns = now_ns - (now_ns - summary->first_ns) % interval_ns;
	}
	return has_calls(summary) ? summary->interval_start_ns + interval_ns : 0;
}

static void accept_in_interval(struct sink *sink, const struct event *event)
{
	struct summary *summary = summary_of(sink);

	if (!summary->first_ns) {
		summary->first_ns = summary->interval_start_ns = event->monotonic_ns;
		summary->first_realtime_ns = event->realtime_ns;
	}
	advance_to(sink, event->monotonic_ns);
	summary->latest_event_ns = max_u64(summary->latest_event_ns, event->monotonic_ns);
	summary_tally_accept(&summary->tally, event);
}

static void flush_intervals(struct sink *sink)
{
	output_flush(summary_of(sink)->output);
}

static bool finish_intervals(struct sink *sink)
{
	struct summary *summary = summary_of(sink);

	print_interval(summary, max_u64(summary->latest_event_ns, summary->interval_start_ns));
	return free_summary(summary);
}

struct sink *summary_intervals_new(const struct summary_options *options, struct output *output)
{
	return new_sink((struct sink){.accept = accept_in_interval,
				      .flush = flush_intervals,
				      .finish = finish_intervals,
				      .wake = advance_to},
			options, output);
}
