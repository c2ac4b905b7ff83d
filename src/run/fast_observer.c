#include "run/fast_observer.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>

#include "base/clock.h"
#include "base/memory.h"
#include "bpf/capture.h"
#include "bpf/threads.h"

/* The kernel's SIGRTMIN. */
#define FIRST_QUEUED_SIGNAL 32

#define SIGNAL_BIT(signal) (UINT64_C(1) << ((signal)-1))

struct fast_observer {
	struct observer observer;
	struct capture *capture;
};

struct fast_task {
	struct bpf_thread *thread; /* NULL once it is no longer shown. */
	uint64_t brake_signals;
	uint64_t mask; /* To be put back, unless it is 0. */
};

static struct capture *capture_of(struct observer *observer)
{
	return CONTAINER_OF(observer, struct fast_observer, observer)->capture;
}

/* A brake by a blocked SIGCONT leaves that pending, where the program could find it. */
static void let_sigcont_out(pid_t tid, struct fast_task *own)
{
	uint64_t mask;

	if (ptrace(PTRACE_GETSIGMASK, tid, sizeof mask, &mask) < 0 || !(mask & SIGNAL_BIT(SIGCONT)))
		return;
	own->mask = mask;
	mask &= ~SIGNAL_BIT(SIGCONT);
	ptrace(PTRACE_SETSIGMASK, tid, sizeof mask, &mask);
}

static bool take_brake(struct fast_task *own, const struct stop *stop)
{
	siginfo_t info;

	if (stop->kind == STOP_INTERRUPT && own->brake_signals & SIGNAL_BIT(SIGCONT) && !own->mask)
		let_sigcont_out(stop->tid, own);
	if (stop->kind != STOP_SIGNAL)
		return false;
	if (own->mask)
		ptrace(PTRACE_SETSIGMASK, stop->tid, sizeof own->mask, &own->mask);
	own->mask = 0;
	memcpy(&info, stop->signal.info, sizeof info);

	bool was_sent = own->brake_signals & SIGNAL_BIT(stop->signal.number);

	if (info.si_code == SI_KERNEL || stop->signal.number < FIRST_QUEUED_SIGNAL)
		own->brake_signals &= ~SIGNAL_BIT(stop->signal.number);
	return was_sent && info.si_code == SI_KERNEL;
}

/* What the supervisor would know if it had seen the calls. */
static void update_task(struct task *task, struct bpf_thread *thread, const struct stop *stop)
{
	const struct call *call = &thread->call;

	task->abi = thread->abi;
	if (stop->kind == STOP_SIGNAL && call->state == CALL_RETURNED && call->error == EINTR &&
	    call->stack_pointer == stop->stack_pointer)
		task->interruption_stands = true;
}

static bool on_stop(struct observer *observer, struct task *task, struct stop *stop)
{
	struct fast_task *own = task->slots[observer->slot];

	capture_catch_up(capture_of(observer), stop->monotonic_ns);
	observer->tasks->counted_calls = capture_returned_calls(capture_of(observer));
	if (!own)
		return false;
	if (own->thread) {
		own->brake_signals |= own->thread->brake_signals;
		own->thread->brake_signals = 0;
		update_task(task, own->thread, stop);
		if (stop->kind == STOP_EXITING || stop_is_death(stop))
			capture_cut_short(capture_of(observer), own->thread, CALL_UNFINISHED);
		else if (stop->kind == STOP_SIGNAL || stop->kind == STOP_GROUP)
			capture_cut_short(capture_of(observer), own->thread, CALL_UNAVAILABLE);
		else if (stop->kind == STOP_EXEC)
			capture_show_entry(capture_of(observer), stop->other_tid);
	}
	return take_brake(own, stop);
}

/* A child that stops first must come after all that its parent did before the fork. */
static void on_birth(struct observer *observer, UNUSED struct task *child, struct task *parent)
{
	if (!parent && observer->tasks->options->tells_lives)
		capture_catch_up(capture_of(observer), clock_ns(CLOCK_MONOTONIC));
}

/* What it did before its first stop is not shown: that stop may have interrupted it. */
static void on_resume(struct observer *observer, struct task *task, UNUSED const struct stop *stop)
{
	if (task->slots[observer->slot] || task->role == ROLE_HIDDEN || observer->tasks->letting_go)
		return;

	struct fast_task *own = task->slots[observer->slot] = xcalloc(1, sizeof *own);

	own->thread = capture_add_thread(capture_of(observer), task->tid);
	own->thread->interrupted = task->last_syscall;
	own->thread->was_attached_in_call = task->was_attached_in_call;
}

static void on_exec(struct observer *observer, struct task *task, UNUSED pid_t former_tid)
{
	const struct fast_task *own = task->slots[observer->slot];

	if (own && own->thread)
		capture_note_exec(capture_of(observer), own->thread, task->tid);
}

/* A leader that is still there when its tid is taken was in the middle of its call. */
static void on_end(struct observer *observer, struct task *task, bool is_gone)
{
	struct fast_task *own = task->slots[observer->slot];

	if (own && own->thread) {
		capture_cut_short(capture_of(observer), own->thread,
				  observer->tasks->letting_go || task->plan == PLAN_DETACH
					  ? CALL_DETACHED
					  : CALL_UNFINISHED);
		capture_remove_thread(capture_of(observer), own->thread);
		own->thread = NULL;
	}
	if (is_gone) {
		free(own);
		task->slots[observer->slot] = NULL;
	}
}

static uint64_t on_tick(struct observer *observer, uint64_t now_ns)
{
	uint64_t next_ns = capture_keep_up(capture_of(observer), now_ns);

	observer->tasks->counted_calls = capture_returned_calls(capture_of(observer));
	return next_ns;
}

static void on_let_go(struct observer *observer)
{
	capture_stop(capture_of(observer));
}

struct fast_observer *fast_observer_new(struct tasks *tasks, const struct capture_options *options,
					pid_t launcher)
{
	struct fast_observer *fast = xcalloc(1, sizeof *fast);

	fast->observer = (struct observer){.birth = on_birth,
					   .stop = on_stop,
					   .resume = on_resume,
					   .exec = on_exec,
					   .end = on_end,
					   .tick = on_tick,
					   .let_go = on_let_go};
	tasks_add_observer(tasks, &fast->observer);
	fast->capture = capture_new(options, tasks->publisher, tasks->source.unwinder, launcher,
				    tasks->options->pids, tasks->options->pid_count);
	return fast;
}

void fast_observer_free(struct fast_observer *fast)
{
	struct tasks *tasks = fast->observer.tasks;

	MAP_FOR_EACH(&tasks->by_tid, struct task, task)
		free(task->slots[fast->observer.slot]);
	tasks->observer_count = 0;
	capture_free(fast->capture);
	free(fast);
}
