/*
 * Finds what each thread waits for, and who holds that, while all of them run free.
 *
 * The kernel counts how often a thread has gone to sleep. Every count is read before the first
 * holder and again after the last, so the threads whose counts stay were all asleep together.
 */
#include "arch/registers.h"
#include "base/clock.h"
#include "base/memory.h"
#include "proc/schedstat.h"
#include "proc/syscall.h"
#include "proc/threads.h"
#include "tracer/snapshot/snapshot.h"
#include "waits/waits.h"

/* A thread that we have stopped needs a CPU to get back into its call, but not for long. */
#define RETURN_PATIENCE_NS NS_PER_SECOND
#define RETURN_WORK_NS NS_PER_MS
#define POLL_INTERVAL_NS (100 * NS_PER_US)
#define BETWEEN_LOOKS_NS (20 * NS_PER_MS)

#define FOR_EACH_THREAD(snapshot, process, thread)                                                 \
	for (struct snapshot_process **each = (snapshot)->processes, *(process);                   \
	     each < (snapshot)->processes + (snapshot)->process_count && ((process) = *each);      \
	     each++)                                                                               \
		for (struct snapshot_thread * (thread) = (process)->threads;                       \
		     (thread) < (process)->threads + (process)->thread_count; (thread)++)

static uint64_t cpu_time(pid_t tid)
{
	struct schedstat_file file = {0};
	struct schedstat stat = {0};

	schedstat_read(&file, tid, &stat);
	schedstat_close(&file);
	return stat.cpu_ns;
}

static int64_t count_once_asleep(pid_t tid, uint64_t give_up_ns)
{
	int64_t count = proc_sleep_count(tid);
	uint64_t start_ns = count < 0 ? cpu_time(tid) : 0;

	while (count < 0 && cpu_time(tid) - start_ns < RETURN_WORK_NS &&
	       clock_ns(CLOCK_MONOTONIC) < give_up_ns) {
		nanosleep(&(struct timespec){.tv_nsec = POLL_INTERVAL_NS}, NULL);
		count = proc_sleep_count(tid);
	}
	return count;
}

static bool is_in_same_call(const struct snapshot_thread *thread)
{
	struct proc_syscall now;

	if (!proc_syscall_read(thread->tid, &now) || !now.asleep ||
	    now.stack_pointer != thread->call.stack_pointer)
		return false;

	uint64_t behind = thread->registers.value[thread->registers.ip] - now.instruction_pointer;

	/* See arch_get_call_registers. */
	if (now.state == 'T' && arch_loses_first_argument())
		return behind <= arch_abi(now.abi)->call_instruction.length;
	return !behind &&
	       (thread->call.syscall && thread->call.syscall->row >= FIRST_INNER_ROW
			? now.number != NO_SYSCALL
			: (uint32_t)now.args[0] == (uint32_t)thread->call.args[0] &&
				  (uint32_t)now.args[1] == (uint32_t)thread->call.args[1] &&
				  now.number != NO_SYSCALL);
}

static void list_registers(struct snapshot_process *process)
{
	process->registers = xcalloc(process->thread_count + 1, sizeof *process->registers);
	for (size_t i = 0; i < process->thread_count; i++) {
		const struct snapshot_thread *thread = &process->threads[i];

		if (thread->has_registers)
			process->registers[process->register_count++] =
				(struct thread_registers){thread->tid, thread->registers};
	}
}

static bool find_lock(const struct snapshot *snapshot, struct snapshot_process *process,
		      const struct snapshot_thread *thread, struct source *memory,
		      unsigned unnamed_kinds, struct lock_wait *lock)
{
	struct waiter_view waiter = {thread->tid, memory, &thread->registers,
				     .threads = process->registers,
				     .thread_count = process->register_count};
	const struct lock_finding *finding =
		thread->waits_on_futex
			? locks_find(snapshot->locks, &waiter, &thread->wait, unnamed_kinds)
			: NULL;

	if (!finding)
		return false;
	*lock = finding->wait;
	lock->holder = lock->holder ? lock->holder : finding->absent_holder;
	return true;
}

bool snapshot_find_lock(const struct snapshot *snapshot, struct snapshot_process *process,
			const struct snapshot_thread *thread, struct lock_wait *lock)
{
	/* Their waiters wake now and then, to try again. So two looks, some time apart, must agree.
	 */
	bool is_restless = thread->lock.kind == LOCK_GIL || thread->lock.kind == LOCK_MONITOR;

	if (!find_lock(snapshot, process, thread, &process->frozen.source, 0, lock))
		return false;
	if (lock->kind != thread->lock.kind ||
	    (is_restless ? lock->holder != thread->lock.holder : thread->has_moved))
		lock->holder = 0;
	else
		lock->holder = thread->lock.holder;
	return true;
}

/* A stopped thread has not yet noticed that its word has changed. */
static void look_at_lock(const struct snapshot *snapshot, struct snapshot_process *process,
			 struct snapshot_thread *thread)
{
	struct source *live = &process->frozen.live;
	uint32_t word;

	frozen_source_forget_heap(&process->frozen);
	if (find_lock(snapshot, process, thread, live, ALL_LOCK_KINDS, &thread->lock) &&
	    thread->wait.form != FUTEX_FORM_INHERITING &&
	    live->read(live, thread->wait.word, &word, sizeof word) == sizeof word &&
	    word != thread->wait.value)
		thread->has_moved = true;
}

static void place_holders(const struct snapshot *snapshot, struct census *census,
			  struct resources *resources, unsigned escapes)
{
	for (struct resource *resource = resources->items;
	     resource && resource < resources->items + resources->count; resource++) {
		resource->escapes |= escapes;
		for (size_t i = 0; i < resource->holder_count; i++) {
			struct holder *holder = &resource->holders[i];
			const struct snapshot_process *shown =
				map_get(&snapshot->by_pid, (uint64_t)holder->pid);

			if (shown && shown->thread_count)
				continue;
			holder->state = census_describe(census, holder->pid).state;
			holder->state = holder->state ? holder->state : HOLDER_UNSEEN;
		}
	}
}

static bool was_copied(const struct snapshot_process *process, pid_t tid)
{
	for (size_t i = 0; i < process->thread_count; i++) {
		if (process->threads[i].tid == tid)
			return true;
	}
	return false;
}

/* With a thread that was not copied, or is gone, some wait of the process may end. */
static void check_threads(struct snapshot_process *process)
{
	AUTO_FREE pid_t *tids = proc_list_threads(process->pid);
	size_t count = 0;

	while (tids[count])
		count++;
	/* A leader that has exited is listed too. */
	count -= count && process->thread_count && process->threads[0].tid != process->pid;
	for (size_t i = 0; i < process->thread_count; i++) {
		struct snapshot_thread *thread = &process->threads[i];

		thread->has_moved |=
			thread->in_call && proc_sleep_count(thread->tid) != thread->sleep_count;
		for (size_t j = 0; count != process->thread_count && j < thread->resources.count;
		     j++)
			thread->resources.items[j].escapes |= ESCAPE_PROGRESS;
		if (count != process->thread_count && thread->lock.holder &&
		    !was_copied(process, thread->lock.holder))
			thread->lock.holder = 0;
	}
}

void snapshot_look_again(struct snapshot *snapshot)
{
	uint64_t give_up_ns = clock_ns(CLOCK_MONOTONIC) + RETURN_PATIENCE_NS;
	struct census *census = census_new();
	bool has_restless = false;

	for (size_t i = 0; i < snapshot->process_count; i++)
		list_registers(snapshot->processes[i]);
	FOR_EACH_THREAD(snapshot, process, thread) {
		thread->sleep_count =
			thread->in_call ? count_once_asleep(thread->tid, give_up_ns) : -1;
		thread->has_moved = thread->sleep_count <= 0 || !is_in_same_call(thread);
	}
	snapshot->monotonic_ns = clock_ns(CLOCK_MONOTONIC);
	snapshot->realtime_ns = clock_ns(CLOCK_REALTIME);
	FOR_EACH_THREAD(snapshot, process, thread) {
		look_at_lock(snapshot, process, thread);
		has_restless |= thread->lock.kind == LOCK_MONITOR || thread->lock.kind == LOCK_GIL;
		waits_find(census,
			   &(struct waiter){thread->tid, process->pid, thread->state,
					    thread->in_call ? &thread->call : NULL,
					    &process->frozen.live},
			   &thread->resources);
	}
	for (size_t i = 0; i < snapshot->process_count; i++)
		check_threads(snapshot->processes[i]);
	/* A stopped thread starts its call anew when it goes on, and may not have to wait then. */
	FOR_EACH_THREAD(snapshot, process, thread)
		place_holders(snapshot, census, &thread->resources,
			      thread->has_moved || (thread->state != 'S' && thread->state != 'D')
				      ? ESCAPE_PROGRESS
				      : 0);
	place_holders(snapshot, census, &snapshot->left_out, 0);
	census_free(census);
	if (has_restless)
		nanosleep(&(struct timespec){.tv_nsec = BETWEEN_LOOKS_NS}, NULL);
}
