#include "tracer/hold.h"

#include "base/clock.h"
#include "base/diagnostics.h"
#include "base/memory.h"
#include "proc/threads.h"
#include "tracer/attach.h"
#include "tracer/restart.h"

#include "tracer/blocked_call.h"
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
#define REAP_INTERVAL_NS (50 * NS_PER_MS)

struct target {
	pid_t named;
	pid_t process;
};

struct holder {
	struct hold *hold;
	struct target *targets;
	size_t target_count;
	void (*while_held)(struct hold *hold);
};

/* Seizing */

static struct held_thread *find_or_add(struct hold *hold, pid_t process, pid_t tid)
{
	struct held_thread *thread = map_get(&hold->by_tid, (uint64_t)tid);

	if (thread)
		return thread;
	thread = xcalloc(1, sizeof *thread);
	*thread = (struct held_thread){.tid = tid, .process = process};
	map_put(&hold->by_tid, (uint64_t)tid, thread);
	hold->threads = array_grow(hold->threads, hold->count, &hold->capacity,
				   sizeof(struct held_thread *));
	hold->threads[hold->count++] = thread;
	return thread;
}

static enum grip seize(struct held_thread *thread)
{
	thread->refusal = 0;
	if (!glimpse_take(thread->tid, &thread->glimpse))
		return GRIP_GONE;
	if (!thread_survives_stop(thread->tid, &thread->glimpse))
		return GRIP_NONE;
	if (ptrace(PTRACE_SEIZE, thread->tid, NULL, NULL) == 0)
		return GRIP_SEIZED;

	int error = errno;
	/* An execve has given the leader's tid to a thread that we have seized already. */
	if (proc_tracer_of(thread->tid) == gettid())
		return GRIP_SEIZED;
	thread->refusal = error == ESRCH ? 0 : error;
	return GRIP_GONE;
}

/* True if some thread has run since the last round, and so may have made another. */
static bool seize_process(struct hold *hold, pid_t process)
{
	AUTO_FREE pid_t *tids = proc_list_threads(process);
	bool changed = false;

	for (const pid_t *tid = tids; *tid; tid++) {
		struct held_thread *thread = find_or_add(hold, process, *tid);
		enum grip before = thread->grip;

		if (before == GRIP_NONE || before == GRIP_GONE)
			thread->grip = seize(thread);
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
	if (!glimpse_take(thread->tid, &thread->glimpse)) {
		thread->grip = GRIP_GONE;
		return false;
	}
	return thread->glimpse.state != 'D' && waited_ns < PATIENCE_IF_RUNNABLE_NS;
}

static void stop_seized(struct hold *hold)
{
	for (size_t i = 0; i < hold->count; i++) {
		if (hold->threads[i]->grip == GRIP_SEIZED)
			ptrace(PTRACE_INTERRUPT, hold->threads[i]->tid, NULL, NULL);
	}

	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
	for (size_t i = 0; i < hold->count; i++) {
		struct held_thread *thread = hold->threads[i];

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
			changed |= seize_process(holder->hold, holder->targets[i].process);
		if (changed)
			stop_seized(holder->hold);
	}
}

static void release(const struct held_thread *thread)
{
	struct held_thread now = *thread;

	if (now.grip == GRIP_SEIZED)
		has_reported(&now);
	if (now.grip != GRIP_STOPPED)
		return;
	restart_before_release(now.tid, now.signal);
	ptrace(PTRACE_DETACH, now.tid, NULL, now.in_group_stop ? 0L : (long)now.signal);
}

/* PTRACE_DETACH needs a stop, but the end of a tracer lets go of any thread. */
static void *run_tracer(void *argument)
{
	struct holder *holder = argument;
	struct hold *hold = holder->hold;

	stop_all(holder);
	holder->while_held(hold);
	for (size_t i = 0; i < hold->count; i++)
		release(hold->threads[i]);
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

static bool explain_failure(const struct hold *hold, const struct target *target)
{
	bool found = false;

	for (size_t i = 0; i < hold->count; i++) {
		const struct held_thread *thread = hold->threads[i];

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

void hold_processes(struct hold *hold, const pid_t *pids, size_t pid_count,
		    void (*while_held)(struct hold *hold))
{
	AUTO_FREE struct target *targets = xcalloc(pid_count, sizeof *targets);
	struct holder holder = {hold, targets, pid_count, while_held};

	for (size_t i = 0; i < pid_count; i++) {
		pid_t process = proc_process_of(pids[i]);

		targets[i] =
			(struct target){.named = pids[i], .process = process ? process : pids[i]};
	}
	run_undisturbed(&holder);
	for (size_t i = 0; i < pid_count; i++)
		hold->failed |= explain_failure(hold, &targets[i]);
}

void hold_free(struct hold *hold)
{
	map_release(&hold->by_tid, free);
	free(hold->threads);
}
