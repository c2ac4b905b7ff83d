/* Which processes a snapshot has. Nothing is stopped to find them. */
#include "base/memory.h"
#include "proc/family.h"
#include "proc/threads.h"
#include "tracer/call_reading.h"
#include "tracer/snapshot/snapshot.h"
#include "waits/waits.h"

#include <unistd.h>

#define FOLLOWED_LIMIT 4096
/* A loop that watches more than this, and may be woken from outside, is not waiting for any one. */
#define FEW_RESOURCES 8

static struct snapshot_process *add_process(struct snapshot *snapshot, pid_t pid)
{
	struct snapshot_process *process = map_get(&snapshot->by_pid, (uint64_t)pid);

	if (process)
		return process;
	process = xcalloc(1, sizeof *process);
	process->pid = pid;
	map_put(&snapshot->by_pid, (uint64_t)pid, process);
	snapshot->processes =
		array_grow(snapshot->processes, snapshot->process_count,
			   &snapshot->process_capacity, sizeof(struct snapshot_process *));
	return snapshot->processes[snapshot->process_count++] = process;
}

/* One that has ended or may not be read is no failure. */
static void add_descendant(struct snapshot *snapshot, struct census *census, pid_t pid)
{
	struct holder holder = census_describe(census, pid);

	if (holder.state == HOLDER_PRESENT)
		add_process(snapshot, pid)->may_stop = true;
	resources_add(&snapshot->left_out, &(struct resource){.kind = RESOURCE_DESCENDANTS,
							      .fd = -1,
							      .holders = &holder,
							      .holder_count = 1});
}

static void add_named(struct snapshot *snapshot, struct census *census, pid_t named,
		      bool takes_descendants)
{
	pid_t pid = proc_process_of(named);
	struct snapshot_process *process = add_process(snapshot, pid ? pid : named);
	AUTO_FREE pid_t *descendants = takes_descendants ? proc_list_descendants(named) : NULL;

	process->named = named;
	process->may_stop = true;
	for (const pid_t *each = descendants; each && *each; each++)
		add_descendant(snapshot, census, *each);
}

static bool is_worth_following(const struct resources *resources)
{
	unsigned escapes = 0;

	for (size_t i = 0; i < resources->count; i++)
		escapes |= resources->items[i].escapes;
	return !escapes || resources->count <= FEW_RESOURCES;
}

static void follow_thread(struct snapshot *snapshot, struct census *census, pid_t process,
			  pid_t tid)
{
	struct resources resources = {0};
	struct frozen_source memory;
	struct proc_syscall in_proc;
	struct call call;

	if (!proc_syscall_read(tid, &in_proc) || !call_of_sleeper(tid, &in_proc, &call))
		return;
	if (in_proc.resumed != NO_SYSCALL)
		call.syscall = syscall_by_number(call.abi, in_proc.resumed);
	frozen_source_init(&memory);
	memory.held = false;
	frozen_source_aim(&memory, tid);
	waits_find(census, &(struct waiter){tid, process, in_proc.state, &call, &memory.source},
		   &resources);
	for (size_t i = is_worth_following(&resources) ? 0 : resources.count; i < resources.count;
	     i++) {
		for (size_t j = 0; j < resources.items[i].holder_count; j++) {
			pid_t pid = resources.items[i].holders[j].pid;

			if (snapshot->process_count < FOLLOWED_LIMIT && pid != getpid() &&
			    !map_get(&snapshot->by_pid, (uint64_t)pid) &&
			    census_describe(census, pid).state == HOLDER_PRESENT)
				add_process(snapshot, pid);
		}
	}
	resources_release(&resources);
	frozen_source_release(&memory);
}

void snapshot_choose(struct snapshot *snapshot, const struct tracer_options *options)
{
	struct census *census = census_new();

	for (size_t i = 0; i < options->pid_count; i++) {
		if (options->command_path)
			add_descendant(snapshot, census, options->pids[i]);
		else
			add_named(snapshot, census, options->pids[i], options->takes_descendants);
	}
	for (size_t i = 0; i < snapshot->process_count; i++) {
		AUTO_FREE pid_t *tids = proc_list_threads(snapshot->processes[i]->pid);

		for (const pid_t *tid = tids; *tid; tid++)
			follow_thread(snapshot, census, snapshot->processes[i]->pid, *tid);
	}
	census_free(census);
}
