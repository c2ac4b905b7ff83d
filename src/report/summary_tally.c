#include "report/summary_tally.h"

#include "abi/names.h"
#include "base/clock.h"
#include "base/memory.h"
#include "event/thread_table.h"
#include "filter/call_files.h"
#include "report/bytes_moved.h"
#include "report/line_prefix.h"

/* They must leave room for the known ones. */
#define MAX_ROWS_FOR_UNKNOWN_CALLS 4096
/* As many as a copy or a rename has. */
#define MAX_FILES_OF_CALL 2
/* Another thread, or a call that is not selected, can rename a thread unseen. */
#define NAME_LIFETIME_NS (100 * NS_PER_MS)

struct thread {
	pid_t process;
	struct thread_identity identity;
	uint64_t name_expires_ns;

	/* Those of the running call, as they were on entry. */
	struct file_visitor visitor;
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

static struct summary_row *row_of_thread(struct summary_tally *tally, const struct thread *thread,
					 pid_t tid)
{
	struct summary_rows *rows = table_of(tally, FIRST_TABLE);
	uint64_t key = (uint64_t)(tally->options->by == BY_THREAD ? tid : thread->process);
	struct summary_row *row = map_get(&rows->by_key, key);

	if (row)
		return row;

	const struct thread *owner = map_get(&tally->threads, key);
	return summary_rows_add(rows, key, (owner ? owner : thread)->identity.name);
}

static void follow_name(struct summary_tally *tally, struct thread *thread,
			const struct event *event)
{
	if (!event_can_show_name(event))
		return;
	if (event->kind == EVENT_CALL_ENTRY) {
		if (event->monotonic_ns < thread->name_expires_ns)
			return;
		thread->name_expires_ns = event->monotonic_ns + NAME_LIFETIME_NS;
	}
	thread_identity_update(&thread->identity, event);

	struct summary_row *row =
		map_get(&table_of(tally, FIRST_TABLE)->by_key, (uint64_t)event->tid);
	if (row) {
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
	buffer_add(&thread->files[index].path, path.data, path.length);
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
		note_file(&thread->visitor, path, -1);
	}
}

static struct summary_row *row_of_file(struct summary_rows *rows, const char *path)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	for (const char *byte = path; *byte; byte++)
		hash = (hash ^ (uint8_t)*byte) * UINT64_C(0x100000001b3);
	for (uint64_t key = hash >> 2;; key++) {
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
		return row_of_thread(tally, thread, exit->tid);
	}
}

static void count_call(struct summary_tally *tally, struct thread *thread, const struct event *exit)
{
	const struct summary_options *options = tally->options;
	const struct call *call = exit->call;

	if (call->state != CALL_RETURNED || !selection_wants_outcome(options->selection, call))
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

static void free_thread(void *pointer)
{
	struct thread *thread = pointer;

	for (size_t i = 0; i < MAX_FILES_OF_CALL; i++)
		buffer_release(&thread->files[i].path);
	free(thread);
}

static struct thread *thread_of(struct summary_tally *tally, const struct event *event)
{
	uint64_t tid = (uint64_t)event->tid;

	if (event->kind == EVENT_ATTACHED) {
		struct thread *thread = xcalloc(1, sizeof *thread);

		thread->visitor.file = note_file;
		if (tally->options->by == BY_PROCESS)
			thread->process = event_process(event);
		map_put(&tally->threads, tid, thread);
	}
	return map_get(&tally->threads, tid);
}

void summary_tally_accept(struct summary_tally *tally, const struct event *event)
{
	enum summary_grouping by = tally->options->by;
	struct thread *thread = thread_of(tally, event);

	if (by == BY_THREAD || by == BY_PROCESS)
		follow_name(tally, thread, event);
	if (event->kind == EVENT_CALL_ENTRY && by == BY_FILE) {
		thread->file_count = 0;
		call_visit_files(event, &thread->visitor);
	} else if (event->kind == EVENT_CALL_EXIT) {
		count_call(tally, thread, event);
	}
	thread_table_settle(&tally->threads, event, free_thread);
}

void summary_tally_release(struct summary_tally *tally)
{
	for (enum abi abi = 0; abi < ABI_COUNT; abi++)
		summary_rows_release(&tally->tables[abi]);
	map_release(&tally->threads, free_thread);
}
