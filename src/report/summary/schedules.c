#include "report/summary/summary.h"

#include "base/map.h"
#include "base/memory.h"
#include "report/format.h"
#include "report/table.h"

#include <stdio.h>

/* Memory must stay flat while a program makes threads or unknown calls without end. */
#define MAX_ROWS 4096

enum grouping {
	PER_SYSCALL,
	PER_THREAD,
	PER_PROCESS,
	GROUPING_COUNT,
};

struct totals {
	uint64_t calls, wall_ns;
	uint64_t cpu_ns, runq_ns, blocked_ns, tracer_ns;
};

struct row {
	struct totals totals;
	uint64_t serial;
	pid_t tid, process; /* 0 where they do not apply. */
	size_t live_threads;
	char name[40];
};

struct rows {
	struct row **all;
	size_t count, capacity;
	struct row others; /* What has made way for larger rows. */
};

struct thread {
	struct row *own, *process;
};

struct schedule_summary {
	struct sink sink;
	const struct summary_options *options;
	struct output *output;
	struct rows rows[GROUPING_COUNT];
	uint64_t rows_made;
	size_t ended_threads; /* Since their rows were last thinned out. */
	struct map syscalls;  /* Rows, by ABI and number. */
	struct map processes; /* The rows of the living, by pid. */
};

/* Counting */

static void add_totals(struct totals *sum, const struct totals *part)
{
	sum->calls += part->calls;
	sum->wall_ns += part->wall_ns;
	sum->cpu_ns += part->cpu_ns;
	sum->runq_ns += part->runq_ns;
	sum->blocked_ns += part->blocked_ns;
	sum->tracer_ns += part->tracer_ns;
}

static int longest_first(const void *left, const void *right)
{
	const struct row *a = *(struct row *const *)left;
	const struct row *b = *(struct row *const *)right;

	if (a->totals.wall_ns != b->totals.wall_ns)
		return a->totals.wall_ns > b->totals.wall_ns ? -1 : 1;
	return a->serial < b->serial ? -1 : 1;
}

static void sort_rows(struct rows *rows)
{
	if (rows->count)
		qsort(rows->all, rows->count, sizeof(struct row *), longest_first);
}

/* Keeps the rows of the living, and the longest of the rest. */
static void thin_out(struct rows *rows)
{
	size_t kept = 0;

	sort_rows(rows);
	for (size_t i = 0; i < rows->count; i++) {
		struct row *row = rows->all[i];

		if (i < MAX_ROWS || row->live_threads) {
			rows->all[kept++] = row;
		} else {
			add_totals(&rows->others.totals, &row->totals);
			free(row);
		}
	}
	rows->count = kept;
}

static struct row *add_row(struct schedule_summary *summary, enum grouping grouping)
{
	struct rows *rows = &summary->rows[grouping];
	struct row *row = xcalloc(1, sizeof *row);

	row->serial = summary->rows_made++;
	rows->all = array_grow(rows->all, rows->count, &rows->capacity, sizeof(struct row *));
	rows->all[rows->count++] = row;
	return row;
}

static struct row *syscall_row(struct schedule_summary *summary, const struct call *call)
{
	uint64_t number = call->syscall ? call->syscall->row
					: SYSCALL_NUMBER_LIMIT + (uint64_t)(uint32_t)call->number;
	uint64_t key = number * ABI_COUNT + call->abi;
	struct row *row = map_get(&summary->syscalls, key);
	AUTO_BUFFER struct buffer name = {0};

	if (row)
		return row;
	if (!call->syscall && summary->syscalls.count >= MAX_ROWS)
		return &summary->rows[PER_SYSCALL].others;
	format_call_name(&name, call->syscall, call->number);
	if (!abi_is_native(call->abi))
		buffer_printf(&name, "@%s", abi_designator(call->abi));
	row = add_row(summary, PER_SYSCALL);
	snprintf(row->name, sizeof row->name, "%s", buffer_string(&name));
	map_put(&summary->syscalls, key, row);
	return row;
}

static void count_call(struct schedule_summary *summary, const struct thread *thread,
		       const struct call *call)
{
	const struct call_schedule *parts = call->schedule;

	if (call->state != CALL_RETURNED || !parts)
		return;

	struct totals one = {1,
			     call->wall_ns,
			     parts->cpu_ns,
			     parts->runq_ns,
			     parts->blocked_ns,
			     parts->tracer_ns};
	add_totals(&syscall_row(summary, call)->totals, &one);
	add_totals(&thread->own->totals, &one);
	add_totals(&thread->process->totals, &one);
}

static void begin_thread(struct schedule_summary *summary, struct thread *thread,
			 const struct event *event)
{
	pid_t process = event->thread->process;

	thread->process = map_get(&summary->processes, (uint64_t)process);
	if (!thread->process) {
		thread->process = add_row(summary, PER_PROCESS);
		thread->process->process = process;
		map_put(&summary->processes, (uint64_t)process, thread->process);
	}
	thread->process->live_threads++;
	thread->own = add_row(summary, PER_THREAD);
	thread->own->tid = event->tid;
	thread->own->process = process;
	thread->own->live_threads = 1;
}

static void forget_thread(struct sink *sink, void *slot)
{
	struct schedule_summary *summary = CONTAINER_OF(sink, struct schedule_summary, sink);
	struct thread *thread = slot;

	thread->own->live_threads = 0;
	if (!--thread->process->live_threads)
		map_remove(&summary->processes, (uint64_t)thread->process->process);
	if (++summary->ended_threads == MAX_ROWS) {
		summary->ended_threads = 0;
		thin_out(&summary->rows[PER_THREAD]);
		thin_out(&summary->rows[PER_PROCESS]);
	}
}

/* A process has the name of its leader. */
static void note_name(const struct thread *thread, const struct event *event)
{
	char *own = thread->own->name;

	snprintf(own, sizeof thread->own->name, "%.39s", event->thread->identity.name);
	if (event->tid == thread->process->process || !*thread->process->name)
		memcpy(thread->process->name, own, sizeof thread->own->name);
}

static void accept_event(struct sink *sink, const struct event *event)
{
	struct schedule_summary *summary = CONTAINER_OF(sink, struct schedule_summary, sink);
	struct thread *thread = sink_slot(sink, event->thread);

	if (event->kind == EVENT_ATTACHED)
		begin_thread(summary, thread, event);
	else if (event->kind == EVENT_CALL_EXIT && event->is_selected)
		count_call(summary, thread, event->call);
	else if (event->kind == EVENT_SUPERSEDED) /* A row is a tid's. */
		SWAP(*thread, *(struct thread *)sink_slot(sink, event->thread->ousted));
	if (event->thread->name_was_read)
		note_name(thread, event);
}

/* Printing */

/* clang-format off */
#define TOTALS_COLUMNS \
	{"seconds", "wall_ns", CELL_SECONDS, 11}, \
	{"cpu", "cpu_ns", CELL_SECONDS, 11}, \
	{"runq", "runq_ns", CELL_SECONDS, 11}, \
	{"blocked", "blocked_ns", CELL_SECONDS, 11}, \
	{"tracer", "tracer_ns", CELL_SECONDS, 11}, \
	{"calls", "calls", CELL_COUNT, 9}

static const struct table_column syscall_columns[] = {
	TOTALS_COLUMNS,
	{"syscall", "name", CELL_TEXT, 16},
};
static const struct table_column thread_columns[] = {
	TOTALS_COLUMNS,
	{"thread", "pid", CELL_COUNT, 7},
	{"process", "process", CELL_COUNT, 7},
	{"name", "comm", CELL_TEXT, 16},
};
static const struct table_column process_columns[] = {
	TOTALS_COLUMNS,
	{"process", "pid", CELL_COUNT, 7},
	{"name", "comm", CELL_TEXT, 16},
};
/* clang-format on */

static const struct {
	const char *type;
	const struct table_column *columns;
	size_t column_count;
} layouts[GROUPING_COUNT] = {
	[PER_SYSCALL] = {"sched_syscall", syscall_columns, ARRAY_LENGTH(syscall_columns)},
	[PER_THREAD] = {"sched_thread", thread_columns, ARRAY_LENGTH(thread_columns)},
	[PER_PROCESS] = {"sched_process", process_columns, ARRAY_LENGTH(process_columns)},
};

static void print_row(struct table *table, enum grouping grouping, const struct row *row,
		      const char *name)
{
	const struct totals *totals = &row->totals;

	if (!totals->calls)
		return;
	table_add_number(table, totals->wall_ns);
	table_add_number(table, totals->cpu_ns);
	table_add_number(table, totals->runq_ns);
	table_add_number(table, totals->blocked_ns);
	table_add_number(table, totals->tracer_ns);
	table_add_number(table, totals->calls);
	if (grouping == PER_THREAD)
		table_add_id(table, (uint64_t)row->tid);
	if (grouping != PER_SYSCALL)
		table_add_id(table, (uint64_t)row->process);
	table_add_text(table, *name ? name : NULL);
}

static void print_table(struct schedule_summary *summary, enum grouping grouping)
{
	struct rows *rows = &summary->rows[grouping];
	bool as_json = summary->options->as_json;
	struct table *table = table_new(layouts[grouping].type, layouts[grouping].columns,
					layouts[grouping].column_count, as_json);
	struct row total = rows->others;

	sort_rows(rows);
	for (size_t i = 0; i < rows->count; i++) {
		print_row(table, grouping, rows->all[i], rows->all[i]->name);
		add_totals(&total.totals, &rows->all[i]->totals);
		free(rows->all[i]);
	}
	free(rows->all);
	print_row(table, grouping, &rows->others, "other");
	table_begin_totals(table);
	print_row(table, grouping, &total, "total");
	if (total.totals.calls && !as_json)
		buffer_add_char(&summary->output->pending, '\n');
	table_finish(table, &summary->output->pending);
}

static bool finish_summary(struct sink *sink)
{
	struct schedule_summary *summary = CONTAINER_OF(sink, struct schedule_summary, sink);

	for (enum grouping grouping = 0; grouping < GROUPING_COUNT; grouping++)
		print_table(summary, grouping);
	output_flush(summary->output);
	map_release(&summary->syscalls, NULL);

	map_release(&summary->processes, NULL);
	free(summary);
	return true;
}

struct sink *schedule_summary_new(const struct summary_options *options, struct output *output)
{
	struct schedule_summary *summary = xcalloc(1, sizeof *summary);

	*summary = (struct schedule_summary){
		.sink = {.accept = accept_event,
			 .spares = SPARES_ARGUMENTS,
			 .finish = finish_summary,
			 .forget = forget_thread,
			 .slot_size = sizeof(struct thread),
			 .needs = NEEDS_PROCESS | NEEDS_RECENT_NAME},
		.options = options,
		.output = output,
	};
	return &summary->sink;
}
