#include "tracer/snapshot/stop_all.h"

#include "base/clock.h"
#include "base/diagnostics.h"
#include "base/memory.h"
#include "proc/threads.h"
#include "tracer/attach.h"
#include "tracer/restart.h"

#include "tracer/blocked_call.h"
#include "tracer/call_reading.h"
#include "tracer/transfer.h"
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_ROUNDS 100
#define POLL_INTERVAL_NS (50 * NS_PER_US)
/* The others stay stopped while we wait for a thread, so only one that needs a CPU gets long. */
#define PATIENCE_NS (5 * NS_PER_MS)
#define PATIENCE_IF_RUNNABLE_NS NS_PER_SECOND
/* Once the others run again, a thread that we have disturbed can be seen to for longer. */
#define RELEASE_PATIENCE_NS (5 * NS_PER_SECOND)
#define REAP_INTERVAL_NS (50 * NS_PER_MS)

struct target {
	pid_t named;
	pid_t process;
};

struct holder {
	struct stopped_set *set;
	struct target *targets;
	size_t target_count;
	void (*while_held)(struct stopped_set *set);
};

/* Seizing */

static struct held_thread *find_or_add(struct stopped_set *set, pid_t process, pid_t tid)
{
	struct held_thread *thread = map_get(&set->by_tid, (uint64_t)tid);

	if (thread)
		return thread;
	thread = xcalloc(1, sizeof *thread);
	*thread = (struct held_thread){.tid = tid, .process = process};
	map_put(&set->by_tid, (uint64_t)tid, thread);
	set->threads =
		array_grow(set->threads, set->count, &set->capacity, sizeof(struct held_thread *));
	set->threads[set->count++] = thread;
	return thread;
}

static enum grip seize(struct held_thread *thread)
{
	if (!thread_survives_stop(thread->tid, &thread->in_proc))
		return GRIP_NONE;
	if (ptrace(PTRACE_SEIZE, thread->tid, NULL, (long)PTRACE_O_TRACESYSGOOD) == 0)
		return GRIP_SEIZED;

	int error = errno;
	/* An execve has given the leader's tid to a thread that we have seized already. */
	if (proc_tracer_of(thread->tid) == gettid())
		return GRIP_SEIZED;
	thread->refusal = error == ESRCH ? 0 : error;
	return GRIP_GONE;
}

static bool sleeps_in_execve(const struct held_thread *thread)
{
	struct call call;

	return call_of_sleeper(thread->tid, &thread->in_proc, &call) && call_has(&call, CALL_EXECS);
}

/* True if some thread has run since the last round, and so may have made another. */
static bool seize_process(struct stopped_set *set, pid_t process)
{
	AUTO_FREE pid_t *tids = proc_list_threads(process);
	bool changed = false;
	bool is_in_execve = false;

	for (const pid_t *tid = tids; *tid; tid++) {
		struct held_thread *thread = find_or_add(set, process, *tid);

		if (thread->grip != GRIP_NONE && thread->grip != GRIP_GONE)
			continue;
		thread->refusal = 0;
		thread->is_alive = proc_syscall_read(thread->tid, &thread->in_proc);
		is_in_execve |= thread->is_alive && sleeps_in_execve(thread);
	}
	for (const pid_t *tid = tids; *tid; tid++) {
		struct held_thread *thread = find_or_add(set, process, *tid);
		enum grip before = thread->grip;

		/* PTRACE_SEIZE of any thread waits for that execve, which may wait for its file. */
		if (before == GRIP_NONE || before == GRIP_GONE)
			thread->grip = !thread->is_alive ? GRIP_GONE
				       : is_in_execve    ? GRIP_NONE
							 : seize(thread);
		changed |= thread->grip != before;
	}
	return changed;
}

/* Stopping */

static void note_status(struct held_thread *thread, int status)
{
	if (!WIFSTOPPED(status)) {
		thread->grip = GRIP_GONE;
		return;
	}

	bool is_event = status >> 16 == PTRACE_EVENT_STOP;
	thread->grip = GRIP_STOPPED;
	thread->in_group_stop = is_event && WSTOPSIG(status) != SIGTRAP;
	thread->signal = !is_event || thread->in_group_stop ? WSTOPSIG(status) : 0;
}

static bool has_reported(struct held_thread *thread)
{
	int status;
	pid_t found = waitpid(thread->tid, &status, __WALL | WNOHANG);

	if (found > 0)
		note_status(thread, status);
	else if (found < 0)
		thread->grip = GRIP_GONE;
	return found != 0;
}

/* A leader that exits before its threads makes no report, and nor does one stuck in the kernel. */
static bool is_worth_waiting_for(struct held_thread *thread, uint64_t waited_ns)
{
	if (waited_ns < PATIENCE_NS)
		return true;
	if (!proc_syscall_read(thread->tid, &thread->in_proc)) {
		thread->grip = GRIP_GONE;
		return false;
	}
	return thread->in_proc.state != 'D' && waited_ns < PATIENCE_IF_RUNNABLE_NS;
}

static void stop_seized(struct stopped_set *set)
{
	for (size_t i = 0; i < set->count; i++) {
		if (set->threads[i]->grip == GRIP_SEIZED)
			ptrace(PTRACE_INTERRUPT, set->threads[i]->tid, NULL, NULL);
	}

	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
	for (size_t i = 0; i < set->count; i++) {
		struct held_thread *thread = set->threads[i];

		while (thread->grip == GRIP_SEIZED && !has_reported(thread) &&
		       is_worth_waiting_for(thread, clock_ns(CLOCK_MONOTONIC) - start_ns))
			nanosleep(&(struct timespec){.tv_nsec = POLL_INTERVAL_NS}, NULL);
	}
}

/* A thread that was making another stops only when that one is listed. */
static void stop_all(struct holder *holder)
{
	bool changed = true;

	for (int round = 0; changed && round < MAX_ROUNDS; round++) {
		changed = false;
		for (size_t i = 0; i < holder->target_count; i++)
			changed |= seize_process(holder->set, holder->targets[i].process);
		if (changed)
			stop_seized(holder->set);
	}
}

/* Releasing */

/* A thread that was running may have been in the middle of a write. */
static void begin_transfer(struct task *task)
{
	struct registers registers;
	struct call call;

	if (arch_get_registers(task->tid, &registers) < 0 ||
	    !call_of_stopped(task->tid, &registers, &call) || call.result <= 0)
		return;
	task->has_own_filter = proc_status_number(task->tid, "Seccomp") > 0;
	transfer_continue(task, &call, 0);
}

/* Returns true if the thread is not ours any more. */
static bool try_release(struct held_thread *thread, struct task *task)
{
	int status;

	if (task->transfer) {
		pid_t found = waitpid(thread->tid, &status, __WALL | WNOHANG);
		struct stop stop;

		if (found <= 0)
			return found < 0;
		stop_classify(&stop, thread->tid, status);
		if (!transfer_take_stop(task, &stop))
			note_status(thread, status);
	} else if (thread->grip == GRIP_SEIZED && !has_reported(thread)) {
		return !proc_syscall_read(thread->tid, &thread->in_proc);
	} else if (thread->grip == GRIP_STOPPED && !thread->signal) {
		begin_transfer(task);
	}
	if (task->transfer) {
		ptrace(PTRACE_SYSCALL, thread->tid, NULL, NULL);
		return false;
	}
	if (thread->grip == GRIP_STOPPED) {
		restart_before_release(thread->tid, thread->signal);
		ptrace(PTRACE_DETACH, thread->tid, NULL,
		       thread->in_group_stop ? 0L : (long)thread->signal);
	}
	return true;
}

struct leaver {
	struct held_thread thread;
	struct task task;
};

static void release_all(const struct stopped_set *set)
{
	AUTO_FREE struct leaver *left = NULL;
	uint64_t give_up_ns = clock_ns(CLOCK_MONOTONIC) + RELEASE_PATIENCE_NS;
	size_t count = 0, capacity = 0;

	for (size_t i = 0; i < set->count; i++) {
		left = array_grow(left, count, &capacity, sizeof *left);
		left[count] = (struct leaver){*set->threads[i], {.tid = set->threads[i]->tid}};
		count += !try_release(&left[count].thread, &left[count].task);
	}
	while (count) {
		bool is_late = clock_ns(CLOCK_MONOTONIC) >= give_up_ns;

		nanosleep(&(struct timespec){.tv_nsec = POLL_INTERVAL_NS}, NULL);
		for (size_t i = count; i--;) {
			/* A transfer must end before the thread can have its registers back. */
			if (is_late && left[i].task.transfer)
				ptrace(PTRACE_INTERRUPT, left[i].thread.tid, NULL, NULL);
			if (try_release(&left[i].thread, &left[i].task) ||
			    (is_late && !left[i].task.transfer))
				left[i] = left[--count];
		}
	}
}

/* PTRACE_DETACH needs a stop, but the end of a tracer lets go of any thread. */
static void *run_tracer(void *argument)
{
	struct holder *holder = argument;
	struct stopped_set *set = holder->set;

	stop_all(holder);
	holder->while_held(set);
	release_all(set);
	return NULL;
}

/* An execve waits until the threads that it has killed are reaped, and PTRACE_SEIZE waits for it.
 */
static void reap_ended_threads(pid_t process)
{
	AUTO_FREE pid_t *tids = proc_list_threads(process);

	for (const pid_t *tid = tids; *tid; tid++) {
		siginfo_t info = {0};

		waitid(P_PID, (id_t)*tid, &info, WEXITED | WNOHANG | WNOWAIT | __WALL);
		if (info.si_pid && info.si_code != CLD_TRAPPED)
			waitpid(*tid, NULL, __WALL | WNOHANG);
	}
}

static bool ends_soon(pthread_t tracer)
{
	uint64_t limit_ns = clock_ns(CLOCK_REALTIME) + REAP_INTERVAL_NS;
	struct timespec limit = {(time_t)(limit_ns / NS_PER_SECOND),
				 (long)(limit_ns % NS_PER_SECOND)};

	return pthread_timedjoin_np(tracer, NULL, &limit) == 0;
}

static void run_undisturbed(struct holder *holder)
{
	sigset_t all;
	sigset_t original;
	pthread_t tracer;

	/* Ctrl-C would leave an EINTR behind, and Ctrl-Z a stopped program. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &original);

	int error = pthread_create(&tracer, NULL, run_tracer, holder);
	if (error)
		die_error(error, "Cannot start a thread");
	while (!ends_soon(tracer)) {
		for (size_t i = 0; i < holder->target_count; i++)
			reap_ended_threads(holder->targets[i].process);
	}
	pthread_sigmask(SIG_SETMASK, &original, NULL);
}

static bool explain_failure(const struct stopped_set *set, const struct target *target)
{
	bool found = false;

	for (size_t i = 0; i < set->count; i++) {
		const struct held_thread *thread = set->threads[i];

		if (thread->process != target->process)
			continue;
		/* A thread that is ending refuses too. */
		if (thread->refusal && proc_has_thread(thread->tid)) {
			attach_explain_failure(thread->tid, thread->refusal);
			return true;
		}
		found |= thread->grip != GRIP_GONE;
	}
	if (!found)
		attach_explain_failure(target->named,
				       !proc_has_thread(target->named) ? ESRCH : EPERM);
	return !found;
}

void stop_all_threads(struct stopped_set *set, const pid_t *pids, size_t pid_count,
		      void (*while_held)(struct stopped_set *set))
{
	AUTO_FREE struct target *targets = xcalloc(pid_count, sizeof *targets);
	struct holder holder = {set, targets, pid_count, while_held};

	for (size_t i = 0; i < pid_count; i++) {
		pid_t process = proc_process_of(pids[i]);

		targets[i] =
			(struct target){.named = pids[i], .process = process ? process : pids[i]};
	}
	run_undisturbed(&holder);
	for (size_t i = 0; i < pid_count; i++)
		set->failed |= explain_failure(set, &targets[i]);
}

void stopped_set_free(struct stopped_set *set)
{
	map_release(&set->by_tid, free);
	free(set->threads);
}
