#include "report/summary/summary.h"

#include "base/hash.h"
#include "base/map.h"
#include "base/memory.h"
#include "report/table.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

/* Beyond this many, a new lock is counted with the others of its kind. */
#define LOCK_LIMIT 20000
#define SHOWN_LOCKS 40
#define CANDIDATE_COUNT 8

/* One of a lock's holders or call sites. */
struct candidate {
	uint64_t id, weight;
	char *text;
};

struct ranked_lock {
	enum lock_kind kind;
	pid_t process;
	remote_ptr address; /* 0 for a row that stands for several. */
	char *name;
	bool is_mapping; /* So many locks have that name. */
	uint64_t waits, retries, total_ns, longest_ns;
	struct candidate holders[CANDIDATE_COUNT], sites[CANDIDATE_COUNT];
};

struct lock_ranking {
	struct sink sink;
	const struct summary_options *options;
	struct output *output;
	struct map locks; /* By a hash of what tells them apart. */
};

static struct lock_ranking *ranking_of(struct sink *sink)
{
	return CONTAINER_OF(sink, struct lock_ranking, sink);
}

/* Counting */

/* A newcomer takes over the lightest one's weight, so one that is heavy is never lost. */
static void vote(struct candidate *candidates, uint64_t id, const char *text, uint64_t weight)
{
	struct candidate *chosen = candidates;

	for (size_t i = 1; i < CANDIDATE_COUNT && chosen->id != id; i++) {
		if (candidates[i].id == id || candidates[i].weight < chosen->weight)
			chosen = &candidates[i];
	}
	if (chosen->id != id) {
		free(chosen->text);
		chosen->id = id;
		chosen->text = text ? xstrdup(text) : NULL;
	}
	chosen->weight += max_u64(weight, 1);
}

static const struct candidate *winner_of(const struct candidate *candidates)
{
	const struct candidate *winner = candidates;

	for (size_t i = 1; i < CANDIDATE_COUNT; i++) {
		if (candidates[i].weight > winner->weight)
			winner = &candidates[i];
	}
	return winner;
}

/* Without the waiting function, for which there is a column. */
static size_t own_length(const char *name)
{
	const char *end = strstr(name, LOCK_SITE_SEPARATOR);

	return end ? (size_t)(end - name) : strlen(name);
}

/*
 * Two functions may reach one lock by different pointers, and an address may be used again for
 * another lock. The last member in the name tells those cases apart.
 */
static uint64_t hash_of_member(const char *name)
{
	const char *end = name + own_length(name), *start = end;

	while (start > name && start[-1] != '.' && start[-1] != '>')
		start--;
	return hash_mix_text(1, start, (size_t)(end - start));
}

static struct ranked_lock *row_for(struct lock_ranking *ranking, pid_t process,
				   const struct lock_wait *lock)
{
	/* Threads come and go, and their addresses are used again. */
	bool by_site = lock->kind == LOCK_JOIN;
	struct ranked_lock like = {
		.kind = lock->kind, .process = process, .address = by_site ? 0 : lock->address};
	const char *name = lock->name;
	uint64_t label =
		by_site || !name ? hash_mix_text(1, lock->site, SIZE_MAX) : hash_of_member(name);
	uint64_t key =
		hash_mix(hash_mix(hash_mix(label, like.kind), (uint64_t)process), like.address);
	struct ranked_lock *row = map_get(&ranking->locks, key);

	if (!row && ranking->locks.count >= LOCK_LIMIT) {
		like = (struct ranked_lock){.kind = lock->kind};
		name = "[others]";
		key = lock->kind;
		row = map_get(&ranking->locks, key);
	}
	if (!row) {
		row = xcalloc(1, sizeof *row);
		*row = like;
		row->name = name ? xstrndup(name, own_length(name)) : NULL;
		row->is_mapping = name && name[own_length(name)] && !strstr(row->name, "+0x");
		map_put(&ranking->locks, key, row);
	}
	return row;
}

static void count_wait(struct lock_ranking *ranking, const struct event *exit)
{
	const struct call *call = exit->call;
	const struct lock_wait *lock = call->lock;

	struct ranked_lock *row = row_for(ranking, exit->thread->process, lock);
	/* A wait that has not ended is often the one that matters. */
	uint64_t ns = call->state == CALL_RETURNED
			      ? call->wall_ns
			      : exit->monotonic_ns - min_u64(call->entered_ns, exit->monotonic_ns);

	/* The lock had changed before the thread could sleep, so the time is only ours. */
	if (call->state == CALL_RETURNED && call->error == EAGAIN) {
		row->retries++;
		ns = 0;
	} else {
		row->waits++;
		ns -= min_u64(ns, ranking->options->overhead_ns);
		row->total_ns += ns;
		row->longest_ns = max_u64(row->longest_ns, ns);
	}
	if (lock->holder)
		vote(row->holders, (uint64_t)lock->holder, NULL, 1);
	if (lock->site)
		vote(row->sites, hash_mix_text(1, lock->site, SIZE_MAX), lock->site, ns);
}

static void accept_event(struct sink *sink, const struct event *event)
{
	if (event->kind == EVENT_CALL_EXIT && event->call->lock && event->is_selected)
		count_wait(ranking_of(sink), event);
}

/* Printing */

/* clang-format off */
static const struct table_column columns[] = {
	{"seconds", "total_ns", CELL_SECONDS, 11},
	{"longest", "max_ns", CELL_SECONDS, 11},
	{"waits", "waits", CELL_COUNT, 9},
	{"EAGAIN", "eagain", CELL_COUNT_OR_BLANK, 9},
	{"holder", "holder", CELL_COUNT, 7},
	{NULL, "pid", CELL_COUNT, 0},
	{"kind", "kind", CELL_TEXT, 9},
	{NULL, "address", CELL_TEXT, 0},
	{NULL, "name", CELL_TEXT, 0},
	{"lock", NULL, CELL_TEXT, 16},
	{"call site", "site", CELL_TEXT, 16},
};
/* clang-format on */

static void add_row(struct table *table, const struct ranked_lock *row, const char *kind)
{
	AUTO_BUFFER struct buffer label = {0};
	char address[24];

	snprintf(address, sizeof address, "0x%" PRIx64, row->address);
	buffer_add_text(&label, row->name ? row->name : "");
	if (row->is_mapping && row->address)
		buffer_printf(&label, " %s", address);
	table_add_number(table, row->total_ns);
	table_add_number(table, row->longest_ns);
	table_add_number(table, row->waits);
	table_add_number(table, row->retries);
	table_add_id(table, winner_of(row->holders)->id);
	table_add_id(table, (uint64_t)row->process);
	table_add_text(table, kind);
	table_add_text(table, row->address ? address : NULL);
	table_add_text(table, row->name);
	table_add_text(table, buffer_string(&label));
	table_add_text(table, winner_of(row->sites)->text);
}

static void add_up(struct ranked_lock *sum, const struct ranked_lock *row)
{
	sum->waits += row->waits;
	sum->retries += row->retries;
	sum->total_ns += row->total_ns;
	sum->longest_ns = max_u64(sum->longest_ns, row->longest_ns);
}

static int compare_rows(const void *left, const void *right)
{
	const struct ranked_lock *a = *(struct ranked_lock *const *)left;
	const struct ranked_lock *b = *(struct ranked_lock *const *)right;

	if (a->total_ns != b->total_ns)
		return a->total_ns > b->total_ns ? -1 : 1;
	if (a->retries != b->retries)
		return a->retries > b->retries ? -1 : 1;
	return (a->address > b->address) - (a->address < b->address);
}

static void print_rows(const struct lock_ranking *ranking, struct ranked_lock **rows, size_t count)
{
	bool as_json = ranking->options->as_json;
	struct table *table = table_new("lock_summary", columns, ARRAY_LENGTH(columns), as_json);
	size_t shown = as_json ? count : min_u64(count, SHOWN_LOCKS);
	struct ranked_lock rest = {0}, total = {0};
	char more[32];

	for (size_t i = 0; i < count; i++) {
		add_up(&total, rows[i]);
		if (i < shown)
			add_row(table, rows[i], lock_kind_name(rows[i]->kind));
		else
			add_up(&rest, rows[i]);
	}
	snprintf(more, sizeof more, "%zu more", count - shown);
	if (count > shown)
		add_row(table, &rest, more);
	table_begin_totals(table);
	add_row(table, &total, "total");
	if (!as_json)
		buffer_add_text(&ranking->output->pending, "\nLocks by time waited:\n");
	table_finish(table, &ranking->output->pending);
}

static void free_row(void *pointer)
{
	struct ranked_lock *row = pointer;

	for (size_t i = 0; i < CANDIDATE_COUNT; i++)
		free(row->sites[i].text);
	free(row->name);
	free(row);
}

static bool finish_ranking(struct sink *sink)
{
	struct lock_ranking *ranking = ranking_of(sink);
	AUTO_FREE struct ranked_lock **rows =
		xcalloc(ranking->locks.count + 1, sizeof(struct ranked_lock *));
	size_t count = 0;

	MAP_FOR_EACH(&ranking->locks, struct ranked_lock, row)
		rows[count++] = row;
	qsort(rows, count, sizeof(struct ranked_lock *), compare_rows);
	if (count)
		print_rows(ranking, rows, count);
	output_flush(ranking->output);
	map_release(&ranking->locks, free_row);

	free(ranking);
	return true;
}

struct sink *lock_ranking_new(const struct summary_options *options, struct output *output)
{
	struct lock_ranking *ranking = xcalloc(1, sizeof *ranking);

	*ranking = (struct lock_ranking){
		.sink = {.accept = accept_event,
			 .spares = SPARES_ARGUMENTS,
			 .finish = finish_ranking,
			 .needs = NEEDS_PROCESS},
		.options = options,
		.output = output,
	};
	return &ranking->sink;
}
