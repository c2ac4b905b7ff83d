/* A row for each remote address. */
#include "base/histogram.h"
#include "base/memory.h"
#include "base/name_table.h"
#include "model/effects.h"
#include "report/gaps.h"
#include "report/summary/summary.h"
#include "report/table.h"

#include <stdlib.h>

/* With two histograms each. */
#define PEER_LIMIT 4096

struct peer {
	struct named_record named;
	uint64_t connections, errors, bytes_read, bytes_written, reply_total_ns;
	struct histogram connects, replies;
};

struct peers {
	struct sink sink;
	struct output *output;
	bool as_json;
	struct name_table by_name;
	struct buffer name;
	struct gaps gaps;
};

static const struct table_column columns[] = {
	{"connections", "connections", CELL_COUNT, 0},
	{"errors", "errors", CELL_COUNT_OR_BLANK, 0},
	{"bytes-read", "bytes_read", CELL_COUNT, 0},
	{"bytes-written", "bytes_written", CELL_COUNT, 0},
	{"connect-p50", "connect_p50_ns", CELL_SECONDS, 0},
	{"connect-p99", "connect_p99_ns", CELL_SECONDS, 0},
	{NULL, "connect_max_ns", CELL_SECONDS, 0},
	{"replies", "replies", CELL_COUNT, 0},
	{"reply-p50", "reply_p50_ns", CELL_SECONDS, 0},
	{"reply-p99", "reply_p99_ns", CELL_SECONDS, 0},
	{"reply-max", "reply_max_ns", CELL_SECONDS, 0},
	{"reply-total", "reply_total_ns", CELL_SECONDS, 0},
	{"peer", "peer", CELL_TEXT, 16},
};

static struct peer *peer_for(struct peers *peers, const struct connection_news *news)
{
	struct buffer *name = &peers->name;

	name->length = 0;
	buffer_add_text(name, news->remote ? news->remote : "clients of ");
	buffer_add_text(name, !news->remote ? news->served : news->served ? " (client)" : "");
	buffer_add_text(name, news->is_datagram ? " (datagrams)" : "");

	struct peer *peer = name_table_find(&peers->by_name, buffer_string(name));
	return peer ? peer
		    : name_table_get(&peers->by_name,
				     peers->by_name.records.count < PEER_LIMIT ? buffer_string(name)
									       : "(other)",
				     sizeof *peer);
}

static void accept_event(struct sink *sink, const struct event *event)
{
	struct peers *peers = CONTAINER_OF(sink, struct peers, sink);

	gaps_note(&peers->gaps, event);
	if (event->kind != EVENT_CALL_EXIT || !event->is_selected)
		return;

	const struct connection_news *news = &event->thread->effects->news;
	if (!news->remote &&
	    !(news->served && (news->is_new || news->bytes_read || news->bytes_written)))
		return;

	struct peer *peer = peer_for(peers, news);
	peer->connections += news->is_new;
	peer->errors += news->error != 0;
	peer->bytes_read += news->bytes_read;
	peer->bytes_written += news->bytes_written;
	peer->reply_total_ns += news->reply_ns;
	if (news->connect_ns)
		histogram_add(&peer->connects, news->connect_ns);
	if (news->reply_ns)
		histogram_add(&peer->replies, news->reply_ns);
}

static int by_time_waited(const void *left, const void *right)
{
	const struct peer *a = *(struct peer *const *)left, *b = *(struct peer *const *)right;

	if (a->reply_total_ns != b->reply_total_ns)
		return a->reply_total_ns > b->reply_total_ns ? -1 : 1;
	return compare_records_by_age(left, right);
}

static void add_time(struct table *table, const struct histogram *times, uint64_t ns)
{
	if (times->count)
		table_add_number(table, ns);
	else
		table_add_blank(table);
}

static void add_percentiles(struct table *table, const struct histogram *times)
{
	add_time(table, times, histogram_percentile(times, 500));
	add_time(table, times, histogram_percentile(times, 990));
	add_time(table, times, times->max);
}

static bool finish_peers(struct sink *sink)
{
	struct peers *peers = CONTAINER_OF(sink, struct peers, sink);
	struct table *table =
		table_new("peer_summary", columns, ARRAY_LENGTH(columns), peers->as_json);
	struct fields out = {&peers->output->pending, peers->as_json};
	AUTO_FREE void **sorted = name_table_sort(&peers->by_name, by_time_waited);

	for (void **each = sorted; *each; each++) {
		struct peer *peer = *each;

		table_add_number(table, peer->connections);
		table_add_number(table, peer->errors);
		table_add_number(table, peer->bytes_read);
		table_add_number(table, peer->bytes_written);
		add_percentiles(table, &peer->connects);
		table_add_number(table, peer->replies.count);
		add_percentiles(table, &peer->replies);
		add_time(table, &peer->replies, peer->reply_total_ns);
		table_add_text(table, peer->named.name);
		histogram_release(&peer->connects);
		histogram_release(&peer->replies);
	}
	table_finish(table, out.to);
	if (!*sorted)
		fields_words(out, "No peer was connected to, accepted or sent to.\n");
	gaps_write(out, &peers->gaps);
	output_flush(peers->output);
	name_table_release(&peers->by_name);
	buffer_release(&peers->name);
	free(peers);
	return true;
}

struct sink *peer_summary_new(const struct summary_options *options, struct output *output)
{
	struct peers *peers = xcalloc(1, sizeof *peers);

	*peers = (struct peers){
		.sink = {.accept = accept_event,
			 .finish = finish_peers,
			 .needs = NEEDS_DESCRIPTORS | NEEDS_PROCESS | NEEDS_OPERATIONS},
		.output = output,
		.as_json = options->as_json};
	return &peers->sink;
}
