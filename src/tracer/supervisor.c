#include "tracer/supervisor.h"

#include "base/clock.h"
#include "base/diagnostics.h"
#include "base/memory.h"
#include "tracer/calls.h"
#include "tracer/facts.h"
#include "tracer/guard.h"
#include "tracer/handover.h"
#include "tracer/markers.h"
#include "tracer/perf_watch.h"
#include "tracer/proc.h"
#include "tracer/restart.h"
#include "tracer/scheduling.h"
#include "tracer/tamper.h"

#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

static void end_hold(struct tasks *tasks, struct task *task);

/* Births */

static enum task_role role_of_child(const struct tasks *tasks, const struct task *parent)
{
	bool shown = tasks->options->follow_forks && !tasks->letting_go &&
		     (!parent || (parent->role == ROLE_SHOWN && !parent->masked_clone.active));

	return shown ? ROLE_SHOWN : ROLE_HIDDEN;
}

static struct task *add_child(struct tasks *tasks, pid_t tid, const struct task *parent)
{
	struct task *child = tasks_add(tasks, tid, role_of_child(tasks, parent), ORIGIN_FORKED);

	/* Unless it is filtered or must die with us, nothing needs a task that is not shown. */
	if (child->role == ROLE_HIDDEN && !tasks->filtered && !tasks->options->kill_on_exit) {
		child->plan = PLAN_DETACH;
		task_set_awaited(tasks, child, true);
	}
	tasks->saw_unfollowed |= !tasks->options->follow_forks;
	guard_inherit(tasks, child, parent);
	return child;
}

/* A child can stop before its parent reports it, and the parent may be killed and never do so. */
static struct task *add_unreported_child(struct tasks *tasks, pid_t tid)
{
	const struct task *kin = NULL;

	if (tasks->any_untraced_clone) {
		long process = proc_status_number(tid, "Tgid");

		kin = tasks_find(
			tasks, (pid_t)(process != tid ? process : proc_status_number(tid, "PPid")));
	}

	struct task *child = add_child(tasks, tid, kin && kin->role == ROLE_HIDDEN ? kin : NULL);
	if (tasks->masked_clone_count)
		task_set_hold(tasks, child, HOLD_ORIGIN);
	return child;
}

static bool is_our_tracee(pid_t tid)
{
	siginfo_t ignored;

	return waitid(P_PID, (id_t)tid, &ignored, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
}

static void handle_new_task(struct tasks *tasks, struct task *parent, pid_t tid)
{
	struct task *child = tasks_find(tasks, tid);

	if (child) {
		guard_inherit(tasks, child, parent);
		if (child->hold == HOLD_ORIGIN) {
			child->role = role_of_child(tasks, parent);
			task_set_awaited(tasks, child, child->role == ROLE_SHOWN);
		}
	} else if (is_our_tracee(tid)) { /* It may have run to its end already. */
		child = add_child(tasks, tid, parent);
		/* Or a filtered parent runs ahead, and the notice lands inside its next line. */
		if (!parent->call_shown)
			task_announce(tasks, child, 1);
	}
	guard_call_ended(tasks, parent);
	if (child && tasks->markers && markers_inherit(tasks, parent, child))
		end_hold(tasks, child);
}

static void start(struct tasks *tasks, struct task *task)
{
	task_set_state(tasks, task, TASK_BETWEEN_CALLS);
	guard_first_stop(task);
	task_announce(tasks, task, 1);
	perf_watch_begin(tasks, task);
}

/* Ends */

/* Tells the sink that the task is no longer traced, whether or not we still follow it. */
static void stop_showing(struct tasks *tasks, struct task *task)
{
	perf_watch_end(tasks, task);
	if (task->announced) {
		call_cut_short(tasks, task, NULL, CALL_DETACHED);

		struct event event = task_event(tasks, task, NULL, EVENT_DETACHED);
		tasks_publish(tasks, &event);
	}
	task->announced = false;
	task->role = ROLE_HIDDEN;
}

static void forget(struct tasks *tasks, struct task *task)
{
	guard_call_ended(tasks, task);
	stop_showing(tasks, task);
	markers_forget(task);
	tasks_remove(tasks, task);
}

static void detach(struct tasks *tasks, struct task *task)
{
	ptrace(PTRACE_DETACH, task->tid, NULL, (long)task->resume_signal);
	forget(tasks, task);
}

static void note_last_name(struct task *task)
{
	AUTO_BUFFER struct buffer name = {0};

	if (task->announced && fact_look_up(task->tid, FACT_PID_NAME, 0, &name))
		snprintf(task->last_name, sizeof task->last_name, "%s", buffer_string(&name));
}

static void handle_death(struct tasks *tasks, struct task *task, const struct stop *stop)
{
	bool killed = stop->kind == STOP_KILLED;

	if (task->tid == tasks->command_pid) {
		tasks->command_pid = 0;
		tasks->outcome = killed ? (struct outcome){.signal = stop->signal.number}
					: (struct outcome){.status = stop->exit_status};
	}
	task_announce(tasks, task, 1);
	perf_watch_end(tasks, task);
	call_cut_short(tasks, task, stop, CALL_UNFINISHED);
	if (task->announced) {
		struct event event =
			task_event(tasks, task, stop, killed ? EVENT_KILLED : EVENT_EXITED);

		if (killed) {
			event.signal.number = stop->signal.number;
			event.signal.core_dumped = stop->signal.core_dumped;
		} else {
			event.exit_status = stop->exit_status;
		}
		live_source_supply_name(&tasks->source, task->last_name);
		tasks_publish(tasks, &event);
		task->announced = false;
	}
	forget(tasks, task);
}

/* execve */

/* The leader is gone without a report, and the thread that called execve now has its tid. */
static struct task *replace_leader(struct tasks *tasks, struct task *leader, struct task *thread,
				   const struct stop *stop)
{
	pid_t former_tid = thread->tid;
	bool superseded = thread->announced && leader->announced;

	perf_watch_end(tasks, leader);
	call_cut_short(tasks, leader, stop, CALL_UNFINISHED);
	guard_call_ended(tasks, leader);
	if (!superseded)
		stop_showing(tasks, thread);
	/* After a hidden thread's execve, nothing is shown but how the process ends. */
	thread->announced = leader->announced;
	task_set_awaited(tasks, thread, leader->awaited);
	markers_forget(leader);
	tasks_remove(tasks, leader);

	live_source_forget(&tasks->source, former_tid);
	map_remove(&tasks->by_tid, (uint64_t)former_tid);
	thread->tid = stop->tid;
	map_put(&tasks->by_tid, (uint64_t)thread->tid, thread);

	if (superseded) {
		struct event event = task_event(tasks, thread, stop, EVENT_SUPERSEDED);

		event.former_tid = former_tid;
		tasks_publish(tasks, &event);
	}
	return thread;
}

static struct task *handle_exec(struct tasks *tasks, struct task *task, const struct stop *stop)
{
	struct task *thread = tasks_find(tasks, stop->other_tid);

	if (thread && thread != task)
		task = replace_leader(tasks, task, thread, stop);
	perf_watch_note_exec(tasks, task);
	live_source_forget(&tasks->source, task->tid);

	if (task->role == ROLE_LAUNCHER)
		task->role = ROLE_SHOWN;
	else if (tasks->options->detach_on_exec)
		task->plan = PLAN_DETACH;
	else if (tasks->filtered)
		guard_exec(tasks, task);
	return task;
}

/* Signals */

static void show_signal(struct tasks *tasks, struct task *task, const struct stop *stop)
{
	if (task->role != ROLE_SHOWN || task->plan == PLAN_DETACH)
		return;

	struct event event = task_event(tasks, task, stop,
					stop->kind == STOP_GROUP ? EVENT_GROUP_STOP : EVENT_SIGNAL);
	event.signal.number = stop->signal.number;
	event.signal.info = stop->signal.info;
	tasks_publish(tasks, &event);
}

/* Resuming */

static bool can_detach(const struct tasks *tasks, const struct task *task)
{
	/* Without a filter, there is nothing to hand over. */
	bool wanted =
		task->plan == PLAN_DETACH || (task->plan == PLAN_HAND_OVER && !tasks->filtered);

	return wanted && !tamper_skips_call(task) && !restart_must_see_exit(task);
}

static void go_on(struct tasks *tasks, struct task *task, const struct stop *stop)
{
	if (task->hold != HOLD_NONE)
		return;

	bool may_leave = !tasks->markers || markers_prepare(tasks, task, stop);
	if (may_leave && can_detach(tasks, task)) {
		detach(tasks, task);
	} else if (may_leave && tasks->filtered && task->plan == PLAN_HAND_OVER && stop &&
		   handover_is_possible_at(stop)) {
		if (handover_try(tasks, task, stop))
			forget(tasks, task);
	} else {
		scheduling_note_resume(task);
		task_resume(tasks, task);
		/* Any stop uses an interrupt up. */
		if (task->plan != PLAN_STAY)
			task_interrupt(task);
		if (tasks->markers)
			markers_after_resume(task);
	}
}

static void end_hold(struct tasks *tasks, struct task *task)
{
	task_set_hold(tasks, task, HOLD_NONE);
	if (task->state == TASK_NEW)
		start(tasks, task);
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
		if ((*task)->hold != HOLD_DELAY)
			continue;
		if ((*task)->held_until_ns <= now_ns)
			end_hold(tasks, *task);
		else if (!next_ns || (*task)->held_until_ns < next_ns)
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

/* Returns the task that is now at the stop, which execve can change. */
static struct task *act_on_stop(struct tasks *tasks, struct task *task, const struct stop *stop)
{
	switch (stop->kind) {
	case STOP_CALL_ENTRY:
	case STOP_CALL_FILTERED:
	case STOP_CALL_EXIT:
		if (task->plan == PLAN_DETACH)
			handle_last_call_stop(tasks, task, stop);
		else if (stop->kind == STOP_CALL_EXIT)
			call_return(tasks, task, stop);
		else
			call_enter(tasks, task, stop);
		break;
	case STOP_SIGNAL:
		task->resume_signal = stop->signal.number;
		restart_after_signal(task, stop);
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
		handle_new_task(tasks, task, stop->other_tid);
		break;
	case STOP_EXEC:
		task = handle_exec(tasks, task, stop);
		break;
	default:
		task_set_state(tasks, task, TASK_EXITING);
		task->tamper_rule = NULL;
		note_last_name(task);
		call_cut_short(tasks, task, stop, CALL_UNFINISHED);
		break;
	}
	return task;
}

static void handle_stopped(struct tasks *tasks, struct task *task, const struct stop *stop)
{
	if (task->state == TASK_NEW)
		start(tasks, task);
	else if (task->state == TASK_GROUP_STOPPED)
		task_set_state(tasks, task, TASK_BETWEEN_CALLS);

	if (!tasks->markers) {
		task = act_on_stop(tasks, task, stop);
	} else if (!markers_take_stop(tasks, task, stop)) {
		task = act_on_stop(tasks, task, stop);
		markers_follow_stop(tasks, task, stop);
	}
	go_on(tasks, task, stop);
}

static struct task *find_or_add(struct tasks *tasks, const struct stop *stop)
{
	struct task *task = tasks_find(tasks, stop->tid);

	if (task) {
		/* Only SIGKILL moves a held task on. */
		task_set_hold(tasks, task, HOLD_NONE);
		return task;
	}
	/* Not a tracee: a child that this process had before it became utrace, or -o's command. */
	if (stop_is_death(stop) || stop->kind == STOP_VANISHED)
		return NULL;
	if (stop->kind != STOP_EXEC)
		return add_unreported_child(tasks, stop->tid);

	/* -p named a thread, whose execve has made it the leader. */
	const struct task *thread = tasks_find(tasks, stop->other_tid);
	task = tasks_add(tasks, stop->tid, thread ? thread->role : ROLE_HIDDEN, ORIGIN_FORKED);
	return task;
}

static void account_for_time(struct tasks *tasks, const struct stop *stop)
{
	struct task *task =
		tasks_find(tasks, stop->kind == STOP_EXEC ? stop->other_tid : stop->tid);

	perf_watch_catch_up(tasks, task, stop);
	scheduling_note_stop(task, stop);
}

void supervisor_handle(struct tasks *tasks, const struct stop *stop)
{
	if (tasks->options->debug)
		say("%d: %s", stop->tid, stop_kind_name(stop->kind));

	if (tasks->perf || tasks->scheduling)
		account_for_time(tasks, stop);

	struct task *task = find_or_add(tasks, stop);
	if (!task)
		return;
	if (stop_is_death(stop))
		handle_death(tasks, task, stop);
	else if (stop->kind == STOP_VANISHED)
		task->result_lost |= stop->was_at_call && task->state == TASK_IN_CALL;
	else if (task->hold == HOLD_NONE)
		handle_stopped(tasks, task, stop);

	if (tasks->held_count && tasks_follow_all(tasks))
		end_finished_holds(tasks);
}

static void let_go(struct tasks *tasks, struct task *task)
{
	/* With markers, a new child waits to hear what it has inherited. */
	bool awaits_parent = tasks->markers && !task->marked && !tasks->filtered;
	bool delayed = task->hold == HOLD_DELAY && !awaits_parent;

	if (tasks->filtered) {
		stop_showing(tasks, task);
		task_set_awaited(tasks, task, false);
	} else if (task->state == TASK_EXITING) {
		forget(tasks, task);
		return;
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
	if (tasks->markers)
		markers_unpatch_all(tasks);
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

/* Its end is not waited for, and does not become ours. */
static void kill_task(struct tasks *tasks, struct task *task)
{
	struct stop death = {.kind = STOP_KILLED,
			     .tid = task->tid,
			     .monotonic_ns = clock_ns(CLOCK_MONOTONIC),
			     .signal.number = SIGKILL};

	kill(task->tid, SIGKILL);
	if (task->tid == tasks->command_pid)
		tasks->command_pid = 0;
	handle_death(tasks, task, &death);
}

void supervisor_abandon(struct tasks *tasks)
{
	AUTO_FREE struct task **all = tasks_snapshot(tasks);

	begin_letting_go(tasks);
	for (struct task **task = all; *task; task++) {
		if ((*task)->awaited && tasks->options->kill_on_exit)
			kill_task(tasks, *task);
		else if ((*task)->awaited)
			forget(tasks, *task);
	}
}
