#include "report/summary/tally.h"

#include "abi/names.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/memory.h"
#include "model/bytes_moved.h"
#include "model/call_files.h"
#include "report/line_prefix.h"

/* They must leave room for the known ones. */
#define MAX_ROWS_FOR_UNKNOWN_CALLS 4096
/* As many as a copy or a rename has. */
#define MAX_FILES_OF_CALL 2

struct thread {
	/* Those of the running call, as they were on entry. */
	struct file_visitor visitor;
	struct source *source;
	unsigned fd_details;
	struct {
		struct buffer path;
		int fd;
	} files[MAX_FILES_OF_CALL];
	size_t file_count; /* Can be one more than are kept. */
};

static struct summary_rows *table_of(struct summary_tally *tally, enum abi abi)
{
	return &tally->tables[tally->options->by == BY_SYSCALL ? abi : FIRST_TABLE];
}

/* By syscall and by errno */

static struct summary_row *row_of_syscall(struct summary_rows *rows, const struct call *call)
{
	/* Unknown numbers come last. The kernel's are 32 bits. */
	uint64_t key = call->syscall ? call->syscall->row
				     : SYSCALL_NUMBER_LIMIT + (uint64_t)(uint32_t)call->number;
	struct summary_row *row = map_get(&rows->by_key, key);

	if (row)
		return row;
	if (!call->syscall && rows->by_key.count >= MAX_ROWS_FOR_UNKNOWN_CALLS)
		return summary_rows_remainder(rows, REMAINDER_OVERFLOW);

	AUTO_BUFFER struct buffer name = {0};
	format_call_name(&name, call->syscall, call->number);
	return summary_rows_add(rows, key, buffer_string(&name));
}

static struct summary_row *row_of_error(struct summary_rows *rows, uint64_t error)
{
	struct summary_row *row = error ? map_get(&rows->by_key, error)
					: summary_rows_remainder(rows, REMAINDER_SUCCESS);

	if (row)
		return row;

	AUTO_BUFFER struct buffer number = {0};
	buffer_add_unsigned(&number, error);
	return summary_rows_add(rows, error,
				errno_name(error) ? errno_name(error) : buffer_string(&number));
}

/* By thread and by process */

static struct summary_row *row_of_thread(struct summary_tally *tally,
					 const struct traced_thread *thread)
{
	struct summary_rows *rows = table_of(tally, FIRST_TABLE);
	uint64_t key = (uint64_t)(tally->options->by == BY_THREAD ? thread->tid : thread->process);
	struct summary_row *row = map_get(&rows->by_key, key);

	if (row)
		return row;

	const struct traced_thread *owner = map_get(tally->sink->threads, key);
	return summary_rows_add(rows, key, (owner ? owner : thread)->identity.name);
}

static void follow_name(struct summary_tally *tally, const struct traced_thread *thread)
{
	struct summary_row *row =
		map_get(&table_of(tally, FIRST_TABLE)->by_key, (uint64_t)thread->tid);

	if (row && strcmp(row->name, thread->identity.name) != 0) {
		free(row->name);
		row->name = xstrdup(thread->identity.name);
	}
}

/* By file */

static bool note_file(struct file_visitor *visitor, struct bytes path, int fd)
{
	struct thread *thread = CONTAINER_OF(visitor, struct thread, visitor);
	size_t index = thread->file_count++;

	if (index == MAX_FILES_OF_CALL)
		return true;
	thread->files[index].fd = fd;
	thread->files[index].path.length = 0;
	descriptor_describe(thread->source, fd, path, thread->fd_details,
			    &thread->files[index].path);
	return false;
}

/* The name that was opened may be a link, and the calls that follow know only its target. */
static void note_opened_file(struct thread *thread, const struct event *exit)
{
	const struct call *call = exit->call;
	struct bytes path;

	if (!call->error && !call->tampered && call_has(call, CALL_OPENS) &&
	    descriptor_path(exit->source, (int)call->result, &path)) {
		thread->file_count = 0;
		thread->source = exit->source;
		note_file(&thread->visitor, path, (int)call->result);
	}
}

static struct summary_row *row_of_file(struct summary_rows *rows, const char *path)
{
	for (uint64_t key = hash_mix_text(1, path, SIZE_MAX) >> 2;; key++) {
		struct summary_row *row = map_get(&rows->by_key, key);

		if (!row)
			return summary_rows_add(rows, key, path);
		if (strcmp(row->name, path) == 0)
			return row;
	}
}

static void count_in_files(struct summary_tally *tally, struct thread *thread,
			   const struct call *call, struct bytes_moved moved)
{
	struct summary_rows *rows = table_of(tally, call->abi);
	struct summary_row *previous = NULL;

	for (size_t i = 0; i < thread->file_count; i++) {
		struct summary_row *row = row_of_file(rows, buffer_string(&thread->files[i].path));
		int fd = thread->files[i].fd;

		if (!i || row != previous)
			summary_row_count(row, tally->options, call, (struct byte_counts){0});
		/* The two descriptors may be one. */
		if (fd >= 0 && !(i && fd == thread->files[0].fd)) {
			row->bytes.read += fd == moved.from_fd ? moved.count : 0;
			row->bytes.written += fd == moved.to_fd ? moved.count : 0;
		}
		previous = row;
	}
}

/* Events */

/* NULL if the call goes into the rows of its files. */
static struct summary_row *only_row(struct summary_tally *tally, const struct thread *thread,
				    const struct event *exit)
{
	struct summary_rows *rows = table_of(tally, exit->call->abi);

	switch (tally->options->by) {
	case BY_SYSCALL:
		return row_of_syscall(rows, exit->call);
	case BY_ERRNO:
		return row_of_error(rows, (uint64_t)exit->call->error);
	case BY_FILE:
		return thread->file_count > MAX_FILES_OF_CALL
			       ? summary_rows_remainder(rows, REMAINDER_SEVERAL)
			       : NULL;
	default:
		return row_of_thread(tally, exit->thread);
	}
}

static void count_call(struct summary_tally *tally, struct thread *thread, const struct event *exit)
{
	const struct summary_options *options = tally->options;
	const struct call *call = exit->call;

	if (call->state != CALL_RETURNED || !exit->is_selected)
		return;
	if (options->by == BY_FILE) {
		note_opened_file(thread, exit);
		if (!thread->file_count)
			return;
	}

	struct bytes_moved moved =
		options->needs_bytes ? bytes_moved_by(exit) : (struct bytes_moved){0};
	struct byte_counts bytes = {moved.from_fd >= 0 ? moved.count : 0,
				    moved.to_fd >= 0 ? moved.count : 0};
	struct summary_row *row = only_row(tally, thread, exit);

	if (row)
		summary_row_count(row, options, call, bytes);
	else
		count_in_files(tally, thread, call, moved);
	summary_row_count(&table_of(tally, call->abi)->total, options, call, bytes);
}

static void forget_thread(UNUSED struct sink *sink, void *slot)
{
	struct thread *thread = slot;

	for (size_t i = 0; i < MAX_FILES_OF_CALL; i++)
		buffer_release(&thread->files[i].path);
}

void summary_tally_init(struct summary_tally *tally, const struct summary_options *options,
			struct sink *sink)
{
	*tally = (struct summary_tally){.options = options, .sink = sink};
	sink->slot_size = sizeof(struct thread);
	sink->forget = forget_thread;
	if (options->by == BY_FILE)
		sink->needs = NEEDS_OPERANDS;
	else if (!options->needs_bytes)
		sink->spares = SPARES_ARGUMENTS;
	if (options->by == BY_THREAD || options->by == BY_PROCESS)
		sink->needs = NEEDS_RECENT_NAME | (options->by == BY_PROCESS ? NEEDS_PROCESS : 0);
	sink->needs |= NEEDS_OPERATIONS;
}

void summary_tally_accept(struct summary_tally *tally, const struct event *event)
{
	enum summary_grouping by = tally->options->by;
	struct thread *thread = sink_slot(tally->sink, event->thread);

	if (event->thread->name_was_read && (by == BY_THREAD || by == BY_PROCESS))
		follow_name(tally, event->thread);
	if (event->kind == EVENT_CALL_ENTRY && by == BY_FILE) {
		thread->file_count = 0;
		thread->visitor.file = note_file;
		thread->source = event->source;
		thread->fd_details = tally->options->fd_details;
		call_visit_files(event, &thread->visitor);
	} else if (event->kind == EVENT_CALL_EXIT) {
		count_call(tally, thread, event);
	} else if (event->kind == EVENT_LOSS &&
		   (event->loss.kind == LOST_CALLS || event->loss.kind == LOST_OPERATIONS)) {
		tally->lost_calls += event->loss.count;
	}
}

void summary_tally_add_totals(struct summary_tally *tally, const struct call_totals *totals)
{
	struct summary_rows *rows = table_of(tally, totals->abi);

	summary_row_add_totals(row_of_syscall(rows, &(struct call){.syscall = totals->syscall}),
			       tally->options, totals);
	summary_row_add_totals(&rows->total, tally->options, totals);
}

void summary_tally_release(struct summary_tally *tally)
{
	for (enum abi abi = 0; abi < ABI_COUNT; abi++)
		summary_rows_release(&tally->tables[abi]);
}
