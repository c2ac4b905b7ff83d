#include "perf/process_watch.h"

#include "base/clock.h"
#include "base/memory.h"
#include "perf/sample.h"
#include "proc/threads.h"

#include <sys/mman.h>
#include <sys/sysmacros.h>

/* A page holds about 40 mappings. */
#define MOST_PAGES 64
#define FEWEST_PAGES 1
/* Threads that are not traced are never seen to end. One is as bad as many. */
#define UNWATCHED_THREAD_LIMIT 65536

static struct process_watch *watch_of(struct perf_stream *stream)
{
	return CONTAINER_OF(stream, struct process_watch, stream);
}

/* Processes */

static bool find_region(struct region_oracle *oracle, remote_ptr address, struct region *region,
			struct buffer *name)
{
	struct watched_process *process = CONTAINER_OF(oracle, struct watched_process, oracle);
	const struct named_region *found = mapping_history_find(&process->history, address);

	if (found)
		*region = found->region;
	if (found && name) {
		name->length = 0;
		buffer_add_text(name, found->name);
	}
	return found;
}

static void add_unwatched(struct watched_process *process, pid_t tid)
{
	if (process->unwatched_threads.count < UNWATCHED_THREAD_LIMIT)
		map_put(&process->unwatched_threads, (uint64_t)tid, process);
	process->history.is_partial = true;
}

static struct watched_process *add_process(struct process_watch *watch, pid_t pid, pid_t tid)
{
	struct watched_process *process = xcalloc(1, sizeof *process);
	AUTO_FREE pid_t *threads = proc_list_threads(tid);

	process->pid = pid;
	process->oracle.find = find_region;
	process->space = unwinder_new_space(watch->unwinder, &process->oracle);
	mapping_history_init(&process->history, tid);
	map_put(&watch->by_pid, (uint64_t)pid, process);

	/* No file has the vdso, and the process may have run another program before it is met. */
	process->memory = remote_source_of(tid);
	address_space_visit(process->space, tid, &process->memory.source);
	for (size_t i = 0; i < process->history.regions.count; i++) {
		const struct named_region *item = &process->history.regions.items[i];
		struct mapping *vdso =
			strcmp(item->name, "[vdso]") == 0
				? address_space_find(process->space, item->region.start)
				: NULL;

		if (vdso)
			address_space_load(process->space, vdso);
	}
	for (const pid_t *thread = threads; *thread; thread++) {
		if (*thread != tid)
			add_unwatched(process, *thread);
	}
	return process;
}

static void leave_process(struct process_watch *watch, struct watched_process *process)
{
	if (--process->thread_count)
		return;
	if (map_get(&watch->by_pid, (uint64_t)process->pid) == process)
		map_remove(&watch->by_pid, (uint64_t)process->pid);
	address_space_free(process->space);
	mapping_history_release(&process->history);
	map_release(&process->unwatched_threads, NULL);
	free(process);
}

/* Threads */

/* A thread that is not shown changes the mappings of those that are. */
static bool wants_hidden(struct perf_stream *stream, const struct perf_thread *thread)
{
	return !thread->is_leaving &&
	       map_get(&watch_of(stream)->by_pid, (uint64_t)proc_process_of(thread->tid));
}

static void end_thread(struct perf_stream *stream, struct perf_thread *thread)
{
	struct process_watch *watch = watch_of(stream);
	struct watched_thread *watched = thread->watched;

	if (!watched)
		return;
	thread->watched = NULL;
	map_remove(&watch->by_tid, (uint64_t)watched->tid);
	leave_process(watch, watched->process);
	buffer_release(&watched->fault_start);
	free(watched);
}

static void note_watched(struct watched_process *process, const struct perf_thread *thread)
{
	map_remove(&process->unwatched_threads, (uint64_t)thread->tid);
	if (!process->history.is_partial || process->unwatched_threads.count)
		return;
	process->history.is_partial = false;
	/* Unlike a newborn thread, it has been running. */
	if (!thread->is_newborn) {
		process->history.tid = thread->tid;
		mapping_history_note_gap(&process->history);
	}
}

static void begin_thread(struct perf_stream *stream, struct perf_thread *thread, bool after_exec)
{
	struct process_watch *watch = watch_of(stream);
	pid_t pid = proc_process_of(thread->tid);
	struct watched_process *process =
		after_exec ? NULL : map_get(&watch->by_pid, (uint64_t)pid);
	struct watched_thread *watched = xcalloc(1, sizeof *watched);

	/* In this order, the files of both programs stay loaded. */
	watched->process = process ? process : add_process(watch, pid, thread->tid);
	watched->process->thread_count++;
	end_thread(stream, thread);
	thread->watched = watched;
	watched->tid = thread->tid;
	map_put(&watch->by_tid, (uint64_t)thread->tid, watched);
	if (perf_watch_has_ring(thread, stream))
		note_watched(watched->process, thread);
	else
		add_unwatched(watched->process, thread->tid);
}

struct watched_thread *process_watch_at(const struct perf_thread *thread, uint64_t time_ns)
{
	struct watched_thread *watched = thread->watched;

	if (watched)
		mapping_history_advance(&watched->process->history, thread->tid, time_ns);
	return watched;
}

/* Records */

static void note_mapping(struct watched_process *process, const struct perf_mapping *mapping)
{
	struct region region = {
		.start = mapping->start,
		.end = mapping->start + mapping->length,
		.offset = mapping->inode ? mapping->offset : 0,
		.device = makedev(mapping->device_major, mapping->device_minor),
		.inode = mapping->inode,
		.executable = mapping->protection & PROT_EXEC,
	};
	/* "//toolong" and "//enomem" stand for a path that the kernel could not give. */
	bool has_name = strncmp(mapping->name, "//", 2) != 0;

	mapping_history_add(&process->history, &region,
			    has_name       ? mapping->name
			    : region.inode ? "[unknown file]"
					   : "");
	address_space_forget(process->space, region.start, region.end);
}

static void take_record(struct perf_stream *stream, struct perf_thread *thread,
			const struct perf_record *record)
{
	struct watched_thread *watched = process_watch_at(thread, record->time_ns);
	const void *body = record->body.data;

	if (record->type == PERF_RECORD_MMAP2) {
		note_mapping(watched->process, body);
	} else if (record->type == PERF_RECORD_FORK) {
		const struct perf_birth *birth = body;

		if (birth->pid == birth->parent_pid &&
		    !map_get(&watch_of(stream)->by_tid, birth->tid))
			add_unwatched(watched->process, (pid_t)birth->tid);
	}
}

static void note_overflow(UNUSED struct perf_stream *stream, struct perf_thread *thread,
			  uint64_t time_ns)
{
	mapping_history_note_gap(&process_watch_at(thread, time_ns)->process->history);
}

void process_watch_start(struct process_watch *watch, struct perf_watch *perf,
			 struct unwinder *unwinder, bool with_data, const char *option)
{
	watch->unwinder = unwinder;
	watch->stream = (struct perf_stream){
		.attr = {.type = PERF_TYPE_SOFTWARE,
			 .config = PERF_COUNT_SW_DUMMY,
			 .mmap = 1,
			 .mmap2 = 1,
			 .mmap_data = with_data,
			 .task = 1},
		.most_pages = with_data ? MOST_PAGES : MOST_PAGES / 4,
		.fewest_pages = FEWEST_PAGES,
		.is_auxiliary = true,
		.option = option,
		.consequence = "some mappings may not be known",
		.take = take_record,
		.begin = begin_thread,
		.end = end_thread,
		.overflow = note_overflow,
		.wants_hidden = wants_hidden,
	};
	perf_watch_add(perf, &watch->stream);
}

void process_watch_release(struct process_watch *watch)
{
	map_release(&watch->by_pid, NULL);
	map_release(&watch->by_tid, NULL);
}
