#include "tracer/supervisor.h"

#include "base/diagnostics.h"
#include "base/memory.h"
#include "base/output_queue.h"
#include "tracer/births.h"
#include "tracer/blocked_call.h"
#include "tracer/calls.h"
#include "tracer/ends.h"
#include "tracer/init_fault.h"
#include "tracer/restart.h"
#include "tracer/tamper.h"
#include "tracer/transfer.h"

/* Signals */

static void show_signal(struct tasks *tasks, struct task *task, const struct stop *stop)
{
	if (task->role != ROLE_SHOWN || task->plan == PLAN_DETACH)
		return;

	struct event event = task_event(tasks, task, stop,
					stop->kind == STOP_GROUP ? EVENT_GROUP_STOP : EVENT_SIGNAL);
	event.signal.number = stop->signal.number;
	event.signal.info = stop->signal.info;
	publish(tasks->publisher, &event);
}

/* Resuming */

static bool can_detach(const struct tasks *tasks, const struct task *task)
{
	/* Without a filter, there is nothing to hand over. */
	bool wanted =
		task->plan == PLAN_DETACH || (task->plan == PLAN_HAND_OVER && !tasks->filtered);

	return wanted && !task->resumption.must_stay && !task->transfer &&
	       !tamper_skips_call(task) && !restart_must_see_exit(task);
}

static void go_on(struct tasks *tasks, struct task *task, const struct stop *stop)
{
	task->resumption = (struct resumption){0};
	for (size_t i = tasks->observer_count; i-- > 0;) {
		if (tasks->observers[i]->resume)
			tasks->observers[i]->resume(tasks->observers[i], task, stop);
	}
	if (task->hold != HOLD_NONE)
		return;
	if (can_detach(tasks, task)) {
		task_detach(tasks, task);
		return;
	}
	task_resume(tasks, task);
	/* Any stop uses an interrupt up. */
	if (task->plan != PLAN_STAY)
		task_interrupt(task);
	if (task->resumption.runs_alone)
		stop_await(task->tid, stop_patience_ends());
}

static void end_hold(struct tasks *tasks, struct task *task)
{
	task_set_hold(tasks, task, HOLD_NONE);
	if (task->state == TASK_NEW)
		task_start(tasks, task);
	go_on(tasks, task, NULL);
}

static bool hold_is_over(const struct tasks *tasks, const struct task *task)
{
	if (task->hold == HOLD_HANDOVER) {
		const struct task *target = tasks_find(tasks, task->held_for);

		return !target || target->plan != PLAN_HAND_OVER || target->state == TASK_EXITING;
	}
	return task->hold == HOLD_ORIGIN && !tasks->masked_clone_count;
}

static void end_finished_holds(struct tasks *tasks)
{
	AUTO_FREE struct task **all = tasks_snapshot(tasks);

	for (struct task **task = all; *task; task++) {
		if (hold_is_over(tasks, *task))
			end_hold(tasks, *task);
	}
}

uint64_t supervisor_end_delays(struct tasks *tasks, uint64_t now_ns)
{
	AUTO_FREE struct task **all = tasks_snapshot(tasks);
	uint64_t next_ns = 0;

	for (struct task **task = all; *task; task++) {
		bool is_delayed = (*task)->hold == HOLD_DELAY || (*task)->hold == HOLD_PARENT;

		if (is_delayed ? (*task)->held_until_ns <= now_ns
			       : (*task)->hold == HOLD_OUTPUT && !output_queue_is_behind())
			end_hold(tasks, *task);
		else if (is_delayed && (!next_ns || (*task)->held_until_ns < next_ns))
			next_ns = (*task)->held_until_ns;
	}
	return next_ns;
}

/* Stops */

/* A task on its way out shows nothing more, but must not be left with our EINTR or ENOSYS. */
static void handle_last_call_stop(struct tasks *tasks, struct task *task, const struct stop *stop)
{
	call_cut_short(tasks, task, stop, CALL_DETACHED);
	if (stop->kind == STOP_CALL_EXIT) {
		call_return(tasks, task, stop);
		task_set_hold(tasks, task, HOLD_NONE);
		restart_after_interrupt(task);
	} else {
		call_enter_unseen(tasks, task, stop);
	}
}

static void handle_birth(struct tasks *tasks, struct task *parent, pid_t tid)
{
	struct task *released = task_add_reported(tasks, parent, tid);

	if (released)
		end_hold(tasks, released);
}

/* Returns the task that is now at the stop, which execve can change. */
static struct task *act_on_stop(struct tasks *tasks, struct task *task, const struct stop *stop)
{
	switch (stop->kind) {
	case STOP_CALL_ENTRY:
	case STOP_CALL_FILTERED:
	case STOP_CALL_EXIT:
		tasks->call_stops++;
		if (task->plan == PLAN_DETACH)
			handle_last_call_stop(tasks, task, stop);
		else if (stop->kind == STOP_CALL_EXIT)
			call_return(tasks, task, stop);
		else
			call_enter(tasks, task, stop);
		break;
	case STOP_SIGNAL:
		task->resume_signal = stop->signal.number;
		restart_after_signal(tasks, task, stop);
		show_signal(tasks, task, stop);
		break;
	case STOP_GROUP:
		task_set_state(tasks, task, TASK_GROUP_STOPPED);
		restart_note_group_stop(task);
		show_signal(tasks, task, stop);
		break;
	case STOP_INTERRUPT:
		restart_after_interrupt(task);
		break;
	case STOP_NEW_TASK:
		handle_birth(tasks, task, stop->other_tid);
		break;
	case STOP_EXEC:
		task = task_handle_exec(tasks, task, stop);
		break;
	default:
		task_set_state(tasks, task, TASK_EXITING);
		task->tamper_rule = NULL;
		task_note_last_facts(tasks, task);
		call_cut_short(tasks, task, stop, CALL_UNFINISHED);
		break;
	}
	return task;
}

static bool is_observers_own(struct tasks *tasks, struct task *task, struct stop *stop)
{
	for (size_t i = 0; i < tasks->observer_count; i++) {
		struct observer *observer = tasks->observers[i];

		if (observer->stop && observer->stop(observer, task, stop))
			return true;
	}
	return false;
}

static void handle_stopped(struct tasks *tasks, struct task *task, struct stop *stop)
{
	if (task->state == TASK_NEW)
		task_start(tasks, task);
	else if (task->state == TASK_GROUP_STOPPED)
		task_set_state(tasks, task, TASK_BETWEEN_CALLS);

	bool is_ours = (task->transfer && transfer_take_stop(task, stop)) ||
		       is_observers_own(tasks, task, stop);
	if (!is_ours)
		task = act_on_stop(tasks, task, stop);
	if (stop->kind == STOP_SIGNAL && task->resume_signal && init_fault_prepare(stop)) {
		task_detach_to_die(tasks, task, stop);
		return;
	}
	if (output_queue_is_behind() && task->role == ROLE_SHOWN && task->plan == PLAN_STAY &&
	    task->hold == HOLD_NONE)
		task_set_hold(tasks, task, HOLD_OUTPUT);
	go_on(tasks, task, is_ours ? NULL : stop);
}

static struct task *find_or_add(struct tasks *tasks, const struct stop *stop)
{
	struct task *task = tasks_find(tasks, stop->tid);

	if (task) {
		/* Only SIGKILL moves a held task on. */
		task_set_hold(tasks, task, HOLD_NONE);
		return task;
	}

	bool expects_children =
		tasks->options->follow_forks || tasks_follow_all(tasks) || tasks->letting_go;
	/* Not a tracee: a child that this process had before it became utrace, or -o's command. */
	if (stop_ends_task(stop)) {
		if (stop_is_death(stop) && !expects_children)
			say_stranger_has_ended(tasks->options, stop->tid);
		return NULL;
	}
	if (stop->kind != STOP_EXEC) {
		/* Then only CLONE_PTRACE can have brought it. */
		if (!expects_children && !tasks->options->quiet)
			say("Detached unknown pid %d", stop->tid);
		return task_add_unreported(tasks, stop->tid);
	}

	/* -p named a thread, whose execve has made it the leader. */
	const struct task *thread = tasks_find(tasks, stop->other_tid);
	return tasks_add(tasks, stop->tid, thread ? thread->role : ROLE_HIDDEN, ORIGIN_FORKED);
}

void supervisor_handle(struct tasks *tasks, struct stop *stop)
{
	if (tasks->options->debug)
		say("%d: %s", stop->tid, stop_kind_name(stop->kind));

	struct task *task = find_or_add(tasks, stop);
	if (!task)
		return;
	if (stop_ends_task(stop))
		is_observers_own(tasks, task, stop);
	if (stop_is_death(stop))
		task_handle_death(tasks, task, stop);
	else if (stop->kind == STOP_VANISHED)
		task->result_lost |= stop->was_at_call && task->state == TASK_IN_CALL;
	else if (task->hold == HOLD_NONE)
		handle_stopped(tasks, task, stop);

	if (tasks->held_count && tasks_follow_all(tasks))
		end_finished_holds(tasks);
}

/* A detach needs a stop, but our exit lets go of a task without one. */
static bool is_better_left_asleep(const struct tasks *tasks, const struct task *task)
{
	struct proc_syscall in_proc;

	return !tasks->options->outlives_trace && !tasks->options->follows_all &&
	       (task->state == TASK_IN_CALL ||
		(tasks->options->shows_no_calls && task->state == TASK_BETWEEN_CALLS)) &&
	       !task->tamper_rule && !task->deadline.ns && proc_syscall_read(task->tid, &in_proc) &&
	       !thread_survives_stop(task->tid, &in_proc);
}

static void let_go(struct tasks *tasks, struct task *task)
{
	/* A child that is to be detached must first hear what it has inherited. */
	bool delayed = task->hold == HOLD_DELAY || task->hold == HOLD_OUTPUT ||
		       (task->hold == HOLD_PARENT && tasks->filtered);

	if (tasks->filtered) {
		task_stop_showing(tasks, task);
		task_set_awaited(tasks, task, false);
	} else if (task->state == TASK_EXITING && task->hold == HOLD_NONE) {
		task_forget(tasks, task);
		return;
	} else if (is_better_left_asleep(tasks, task)) {
		task_stop_showing(tasks, task);
		task->plan = PLAN_DETACH;
		task_set_awaited(tasks, task, false);
	} else {
		task->plan = PLAN_DETACH;
		task_set_awaited(tasks, task, true);
		task_interrupt(task);
	}
	if (delayed)
		end_hold(tasks, task);
}

static void begin_letting_go(struct tasks *tasks)
{
	tasks->letting_go = true;
	TELL_OBSERVERS(tasks, let_go);
}

void supervisor_let_go(struct tasks *tasks)
{
	if (tasks->options->kill_on_exit) {
		supervisor_abandon(tasks);
		return;
	}

	AUTO_FREE struct task **all = tasks_snapshot(tasks);

	begin_letting_go(tasks);
	for (struct task **task = all; *task; task++)
		let_go(tasks, *task);
}

void supervisor_abandon(struct tasks *tasks)
{
	AUTO_FREE struct task **all = tasks_snapshot(tasks);

	begin_letting_go(tasks);
	for (struct task **task = all; *task; task++) {
		if ((*task)->awaited && tasks->options->kill_on_exit)
			task_kill(tasks, *task);
		else if ((*task)->awaited)
			task_forget(tasks, *task);
	}
}
