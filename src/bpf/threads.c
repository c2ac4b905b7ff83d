#include "bpf/threads.h"

#include "arch/arch.h"
#include "base/memory.h"
#include "bpf/loader.h"
#include "proc/memory.h"
#include "runtimes/runtimes.h"
#include "unwind/unwinder.h"

/* What the history lacks was mapped in a way that is not watched, and is most likely still there.
 */
static bool find_region(struct region_oracle *oracle, remote_ptr address, struct region *region,
			struct buffer *name)
{
	struct mapping_history *history =
		&CONTAINER_OF(oracle, struct bpf_process, oracle)->history;
	const struct named_region *found = mapping_history_find(history, address);

	if (!found && !history->has_gap)
		found = mapping_history_find_later(history, address);
	if (!found)
		return false;
	*region = found->region;
	if (name) {
		name->length = 0;
		buffer_add_text(name, found->name);
	}
	return true;
}

static void begin_image(const struct thread_table *table, struct bpf_process *process)
{
	process->oracle.find = find_region;
	process->space = unwinder_new_space(table->unwinder, &process->oracle);
}

/* TID is stopped, or about to. */
static void look_for_runtimes(const struct thread_table *table, struct bpf_process *process,
			      pid_t tid)
{
	struct remote_source memory = remote_source_of(tid);

	if (!table->can_wait || process->is_interpreted)
		return;
	process->oracle.realtime_ns = 0;
	address_space_visit(process->space, tid, &memory.source);
	process->is_interpreted =
		runtimes_are_mapped(&(struct look){&memory.source, process->space, tid});
	if (process->is_interpreted)
		loaded_set_interpreted(table->loaded, process->pid, true);
}

static void end_image(const struct thread_table *table, struct bpf_process *process)
{
	if (process->is_interpreted)
		loaded_set_interpreted(table->loaded, process->pid, false);
	process->is_interpreted = false;
	if (process->space)
		address_space_free(process->space);
	mapping_history_release(&process->history);
	map_release(&process->known_locks, free);
}

static struct bpf_process *process_new(struct thread_table *table, pid_t tid, pid_t pid,
				       const struct bpf_thread *parent)
{
	struct bpf_process *process = xcalloc(1, sizeof *process);

	process->pid = pid;
	map_put(&table->by_pid, (uint64_t)pid, process);
	if (!table->unwinder)
		return process;
	if (parent)
		mapping_history_init_like(&process->history, tid, &parent->process->history);
	else
		mapping_history_init(&process->history, tid);
	begin_image(table, process);
	look_for_runtimes(table, process, tid);
	return process;
}

struct bpf_thread *threads_add(struct thread_table *table, pid_t tid, pid_t pid,
			       const struct bpf_thread *parent)
{
	struct bpf_thread *thread = xcalloc(1, sizeof *thread);
	struct bpf_process *process = map_get(&table->by_pid, (uint64_t)pid);

	thread->tid = tid;
	thread->abi = arch_host()->native;
	thread->process = process ? process : process_new(table, tid, pid, parent);
	thread->process->thread_count++;
	map_put(&table->by_tid, (uint64_t)tid, thread);
	return thread;
}

void threads_remove(struct thread_table *table, struct bpf_thread *thread)
{
	struct bpf_process *process = thread->process;

	if (process->ended_leader == thread)
		process->ended_leader = NULL;
	if (!--process->thread_count) {
		map_remove(&table->by_pid, (uint64_t)process->pid);
		end_image(table, process);
		free(process);
	}
	map_remove(&table->by_tid, (uint64_t)thread->tid);
	table->latest = NULL;
	buffer_release(&thread->pieces);
	buffer_release(&thread->held_entry);
	buffer_release(&thread->queued_signals);
	call_waits_release(&thread->waits);
	free(thread);
}

void threads_renumber(struct thread_table *table, struct bpf_thread *thread, pid_t tid)
{
	map_remove(&table->by_tid, (uint64_t)thread->tid);
	thread->tid = tid;
	map_put(&table->by_tid, (uint64_t)tid, thread);
}

void threads_note_mappings(struct thread_table *table, struct bpf_thread *thread,
			   const struct ring_head *record, const struct chunks *chunks)
{
	struct bpf_process *process = thread->process;
	AUTO_BUFFER struct buffer name = {0};

	if (record->flags & RING_NEW_IMAGE) {
		end_image(table, process);
		mapping_history_init_like(&process->history, thread->tid,
					  &(struct mapping_history){0});
		begin_image(table, process);
	}
	mapping_history_advance(&process->history, thread->tid, record->time_ns);
	for (const struct chunk *chunk = NULL; (chunk = chunks_next(chunks, chunk));) {
		if (chunk->kind != CHUNK_REGION)
			continue;

		struct named_region item = chunks_read_region(chunks, chunk, &name);

		mapping_history_add(&process->history, &item.region, item.name);
		address_space_forget(process->space, item.region.start, item.region.end);
	}
	look_for_runtimes(table, process, thread->tid);
}
