#include "symbols/maps/processes.h"

#include "base/memory.h"
#include "proc/threads.h"

struct process {
	pid_t pid;
	size_t thread_count;
	struct process **active_slot; /* NULL while it rests. */
	struct address_space *space;
};

static struct process *add_thread(struct process_table *table, pid_t tid)
{
	pid_t pid = proc_process_of(tid);

	if (!pid)
		pid = tid;

	struct process *process = map_get(&table->by_pid, pid);

	if (!process) {
		process = xcalloc(1, sizeof *process);
		process->pid = pid;
		process->space = address_space_new(&table->modules);
		map_put(&table->by_pid, pid, process);
	}
	process->thread_count++;
	map_put(&table->by_tid, tid, process);
	return process;
}

static void activate(struct process_table *table, struct process *process)
{
	struct process **slot = &table->active[table->next_to_rest++ % ACTIVE_PROCESS_LIMIT];

	if (*slot) {
		address_space_rest((*slot)->space);
		(*slot)->active_slot = NULL;
	}
	*slot = process;
	process->active_slot = slot;
}

struct address_space *process_table_visit(struct process_table *table, pid_t tid,
					  struct source *memory)
{
	struct process *process = map_get(&table->by_tid, tid);

	if (!process)
		process = add_thread(table, tid);
	if (!process->active_slot)
		activate(table, process);
	address_space_visit(process->space, tid, memory);
	return process->space;
}

static void drop_thread(void *owner)
{
	struct process *process = owner;

	if (--process->thread_count)
		return;
	if (process->active_slot)
		*process->active_slot = NULL;
	address_space_free(process->space);
	free(process);
}

void process_table_forget(struct process_table *table, pid_t tid)
{
	struct process *process = map_remove(&table->by_tid, tid);

	/* After an execve the pid has a new address space, though old threads may still be known.
	 */
	map_remove(&table->by_pid, tid);
	if (!process)
		return;
	if (process->thread_count == 1 && map_get(&table->by_pid, process->pid) == process)
		map_remove(&table->by_pid, process->pid);
	drop_thread(process);
}

void process_table_release(struct process_table *table)
{
	map_release(&table->by_pid, NULL);
	map_release(&table->by_tid, drop_thread);
	module_set_release(&table->modules);
}
