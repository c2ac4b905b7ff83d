#include "tracer/snapshot/hold.h"

#include "base/clock.h"
#include "base/diagnostics.h"
#include "base/memory.h"
#include "proc/threads.h"
#include "tracer/blocked_call.h"
#include "tracer/call_reading.h"
#include "tracer/foreign.h"
#include "tracer/restart.h"
#include "tracer/transfer.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

/* A thread that has stopped may have to wait for the others of its batch to be copied. */
#define BATCH_SIZE 16
#define POLL_INTERVAL_NS (20 * NS_PER_US)
/* Only a thread that needs a CPU is waited for long. */
#define PATIENCE_NS (5 * NS_PER_MS)
#define PATIENCE_IF_RUNNABLE_NS NS_PER_SECOND
/* A thread that we have disturbed is seen to for longer. */
#define RELEASE_PATIENCE_NS (5 * NS_PER_SECOND)
#define REAP_INTERVAL_NS (50 * NS_PER_MS)

struct member {
	struct held_thread thread;
	struct task task;
	bool is_visited, is_released;
};

struct batch {
	struct member *members;
	size_t count;
	struct hold_visitor *visitor;
	bool is_fresh; /* What /proc says of them has only just been read. */
};

/* Stopping */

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
	return thread->refusal ? GRIP_NONE : GRIP_GONE;
}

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

/* Releasing */

/* A thread that was running may have been in the middle of a write. */
static void begin_transfer(struct task *task)
{
	struct registers registers;
	struct call call;

	if (!arch_get_call_registers(task->tid, &registers) ||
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

/* False if there is more to do for it. */
static bool see_to(const struct batch *batch, struct member *member, uint64_t waited_ns)
{
	struct held_thread *thread = &member->thread;
	bool is_late = waited_ns >= RELEASE_PATIENCE_NS;

	if (!member->is_visited) {
		if (thread->grip == GRIP_SEIZED && !has_reported(thread) &&
		    is_worth_waiting_for(thread, waited_ns))
			return false;
		if (thread->grip != GRIP_GONE)
			batch->visitor->visit(batch->visitor, thread);
		member->is_visited = true;
	}
	/* A transfer must end before the thread can have its registers back. */
	if (is_late && member->task.transfer)
		ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL);
	return try_release(thread, &member->task) || (is_late && !member->task.transfer);
}

/* PTRACE_DETACH needs a stop, but the end of a tracer lets go of any thread. */
static void *run_tracer(void *argument)
{
	const struct batch *batch = argument;
	struct member *end = batch->members + batch->count;
	size_t left = 0;

	for (struct member *each = batch->members; each < end; each++) {
		struct held_thread *thread = &each->thread;

		thread->grip = batch->is_fresh || proc_syscall_read(thread->tid, &thread->in_proc)
				       ? seize(thread)
				       : GRIP_GONE;
		each->is_released = thread->grip != GRIP_SEIZED;
		left += !each->is_released;
	}
	for (struct member *each = batch->members; each < end; each++) {
		if (!each->is_released)
			ptrace(PTRACE_INTERRUPT, each->thread.tid, NULL, NULL);
	}
	for (uint64_t start_ns = clock_ns(CLOCK_MONOTONIC); left;) {
		size_t before = left;

		for (struct member *each = batch->members; each < end; each++) {
			if (!each->is_released &&
			    (each->is_released =
				     see_to(batch, each, clock_ns(CLOCK_MONOTONIC) - start_ns)))
				left--;
		}
		if (left == before)
			nanosleep(&(struct timespec){.tv_nsec = POLL_INTERVAL_NS}, NULL);
	}
	return NULL;
}

/* An execve waits until the threads that it has killed are reaped, and PTRACE_SEIZE for that. */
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

static void run_undisturbed(pid_t process, struct batch *batch)
{
	sigset_t all;
	sigset_t original;
	pthread_t tracer;

	/* Ctrl-C would leave an EINTR behind, and Ctrl-Z a stopped program. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &original);

	int error = pthread_create(&tracer, NULL, run_tracer, batch);
	if (error)
		die_error(error, "Cannot start a thread");
	while (!ends_soon(tracer))
		reap_ended_threads(process);
	pthread_sigmask(SIG_SETMASK, &original, NULL);
}

static bool sleeps_in_execve(const struct held_thread *thread)
{
	struct call call;

	return call_of_sleeper(thread->tid, &thread->in_proc, &call) && call_has(&call, CALL_EXECS);
}

void hold_each_thread(pid_t process, bool may_stop, struct hold_visitor *visitor)
{
	AUTO_FREE pid_t *tids = proc_list_threads(process);
	AUTO_FREE struct member *members = NULL;
	size_t count = 0, capacity = 0;

	if (foreign_refuse_process(process))
		return;
	for (const pid_t *tid = tids; *tid; tid++) {
		members = array_grow(members, count, &capacity, sizeof *members);
		members[count] = (struct member){.thread.tid = *tid, .task.tid = *tid};
		if (!proc_syscall_read(*tid, &members[count].thread.in_proc))
			continue;
		/* PTRACE_SEIZE of any thread waits for that execve, which may wait for its file. */
		may_stop &= !sleeps_in_execve(&members[count++].thread);
	}
	for (size_t first = 0; may_stop && first < count; first += BATCH_SIZE)
		run_undisturbed(process,
				&(struct batch){members + first, min_u64(BATCH_SIZE, count - first),
						visitor, count <= BATCH_SIZE});
	for (size_t i = 0; i < count; i++) {
		if (members[i].thread.grip == GRIP_NONE)
			visitor->visit(visitor, &members[i].thread);
	}
}
