#include "tracer/ends.h"

#include "base/clock.h"
#include "base/diagnostics.h"
#include "facts/facts.h"
#include "tracer/calls.h"
#include "tracer/foreign.h"
#include "tracer/hidden.h"

#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>

void task_stop_showing(struct tasks *tasks, struct task *task)
{
	TELL_OBSERVERS(tasks, end, task, false);
	if (task->announced) {
		call_cut_short(tasks, task, NULL, CALL_DETACHED);

		struct event event = task_event(tasks, task, NULL, EVENT_DETACHED);
		publish(tasks->publisher, &event);
	}
	task->announced = false;
	task->role = ROLE_HIDDEN;
}

void task_forget(struct tasks *tasks, struct task *task)
{
	hidden_note_call_end(tasks, task);
	task_stop_showing(tasks, task);

	tasks_remove(tasks, task);
}

void task_detach(struct tasks *tasks, struct task *task)
{
	ptrace(PTRACE_DETACH, task->tid, NULL, (long)task->resume_signal);
	task_forget(tasks, task);
}

void task_note_last_facts(const struct tasks *tasks, struct task *task)
{
	AUTO_BUFFER struct buffer value = {0};

	if (task->announced && fact_look_up(task->tid, FACT_PID_NAME, 0, &value))
		snprintf(task->last_name, sizeof task->last_name, "%s", buffer_string(&value));
	if (task->announced && tasks->options->tells_lives &&
	    fact_look_up(task->tid, FACT_CPU_TIME, 0, &value))
		memcpy(&task->last_cpu_ns, value.data, sizeof task->last_cpu_ns);
}

static struct stop death_by(const struct task *task, int signal)
{
	return (struct stop){.kind = STOP_KILLED,
			     .tid = task->tid,
			     .monotonic_ns = clock_ns(CLOCK_MONOTONIC),
			     .signal.number = signal};
}

void task_handle_death(struct tasks *tasks, struct task *task, const struct stop *stop)
{
	bool killed = stop->kind == STOP_KILLED;
	if (task->tid == tasks->command_pid) {
		tasks->command_pid = 0;
		tasks->outcome = killed ? (struct outcome){.signal = stop->signal.number}
					: (struct outcome){.status = stop->exit_status};
	}
	task_announce(tasks, task, 1);
	TELL_OBSERVERS(tasks, end, task, false);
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
		tasks->source.supplied_cpu_ns = &task->last_cpu_ns;
		publish(tasks->publisher, &event);
		task->announced = false;
	}
	task_forget(tasks, task);
}

void task_kill(struct tasks *tasks, struct task *task)
{
	struct stop death = death_by(task, SIGKILL);

	kill(task->tid, SIGKILL);
	if (task->tid == tasks->command_pid)
		tasks->command_pid = 0;
	task_handle_death(tasks, task, &death);
}

void task_detach_to_die(struct tasks *tasks, struct task *task, const struct stop *stop)
{
	struct stop death = death_by(task, stop->signal.number);

	task_note_last_facts(tasks, task);
	ptrace(PTRACE_DETACH, task->tid, NULL, NULL);
	task_handle_death(tasks, task, &death);
}

/* execve */

/* The leader is gone without a report, and the thread that called execve now has its tid. */
static struct task *replace_leader(struct tasks *tasks, struct task *leader, struct task *thread,
				   const struct stop *stop)
{
	pid_t former_tid = thread->tid;
	bool superseded = thread->announced && leader->announced;

	TELL_OBSERVERS(tasks, end, leader, false);
	call_cut_short(tasks, leader, stop, CALL_UNFINISHED);
	hidden_note_call_end(tasks, leader);
	if (!superseded)
		task_stop_showing(tasks, thread);
	/* After a hidden thread's execve, nothing is shown but how the process ends. */
	thread->announced = leader->announced;
	task_set_awaited(tasks, thread, leader->awaited);

	tasks_remove(tasks, leader);

	live_source_forget(&tasks->source, former_tid);
	map_remove(&tasks->by_tid, (uint64_t)former_tid);
	thread->tid = stop->tid;
	map_put(&tasks->by_tid, (uint64_t)thread->tid, thread);

	if (superseded) {
		struct event event = task_event(tasks, thread, stop, EVENT_SUPERSEDED);

		event.former_tid = former_tid;
		publish(tasks->publisher, &event);
	}
	return thread;
}

struct task *task_handle_exec(struct tasks *tasks, struct task *task, const struct stop *stop)
{
	struct task *thread = tasks_find(tasks, stop->other_tid);

	if (thread && thread != task)
		task = replace_leader(tasks, task, thread, stop);

	live_source_forget(&tasks->source, task->tid);

	if (task->role == ROLE_LAUNCHER)
		task->role = ROLE_SHOWN;
	else if (tasks->options->detach_on_exec)
		task->plan = PLAN_DETACH;
	if (task->role == ROLE_SHOWN && foreign_refuse_process(task->tid)) {
		/* A filter needs its tracer, and the command's status is ours. */
		if (tasks->filtered || task->tid == tasks->command_pid)
			task_stop_showing(tasks, task);
		else
			task->plan = PLAN_DETACH;
	}
	TELL_OBSERVERS(tasks, exec, task, stop->other_tid);
	return task;
}

void say_stranger_has_ended(const struct tracer_options *options, pid_t pid)
{
	if (!options->is_quiet_about_exits && pid != options->output_reader)
		say("Exit of unknown pid %d ignored", pid);
}
