#include "tracer/restart.h"

#include "abi/names.h"
#include "tracer/blocked_call.h"
#include "tracer/call_reading.h"
#include "tracer/sleep_watch.h"
#include "tracer/transfer.h"

#include "base/clock.h"
#include "proc/descriptors.h"
#include "proc/threads.h"
#include <errno.h>
#include <signal.h>

bool restart_must_see_exit(const struct task *task)
{
	return task->state == TASK_IN_CALL && call_has(&task->call, CALL_EINTR);
}

static bool is_at_left_call(const struct task *task, const struct call *call)
{
	return task->left_call.stack_pointer == call->stack_pointer &&
	       task->left_call.number == call->number;
}

/* See struct left_call. Of descriptors, only sockets and queues of events give EINTR at a stop. */
static bool may_follow_handler(const struct task *task, const struct call *call)
{
	struct statx file;

	if (is_at_left_call(task, call))
		return task->left_call.first_argument != call->args[0];
	return call->result == -EINTR && call->syscall->classes & (CLASS_DESC | CLASS_NET) &&
	       (!proc_fd_status(task->tid, (int)call->args[0], &file) ||
		(file.stx_mode & S_IFMT && !S_ISSOCK(file.stx_mode)));
}

static bool read_call(struct task *task, struct registers *registers, struct call *call)
{
	if (!arch_get_call_registers(task->tid, registers) ||
	    !call_of_stopped(task->tid, registers, call) ||
	    (registers->call_is_forgotten && !registers->is_rewound &&
	     may_follow_handler(task, call)))
		return false;
	task_note_syscall(task, call->syscall);
	return true;
}

static bool is_interrupted(const struct call *call)
{
	return call->result == -EINTR && call_can_be_repeated(call);
}

/* Whether a handler is about to run, and the kernel would not weigh that against a restart. */
static bool meets_handler(pid_t tid, const struct registers *registers, int signal)
{
	return registers->call_is_forgotten && signal &&
	       proc_signal_disposition(tid, signal) == SIGNAL_CAUGHT;
}

static void repeat(struct task *task, struct registers *registers, const struct call *call)
{
	if (!registers->call_is_forgotten) {
		arch_change_result(task->tid, -ERRNO_RESTARTNOHAND);
		return;
	}
	arch_rewind_call(registers);
	arch_set_registers(task->tid, registers);
	task_note_left_call(task, call);
	task->left_call.was_rewound = true;
}

static void yield_to_handler(struct task *task, struct registers *registers,
			     const struct call *call)
{
	if (registers->is_rewound && task->left_call.was_rewound && is_at_left_call(task, call) &&
	    task->left_call.first_argument == call->args[0]) {
		arch_supply_result(registers, -EINTR);
		arch_set_registers(task->tid, registers);
	}
	task_note_left_call(task, call);
}

static void repeat_if_interrupted(struct task *task, int signal)
{
	struct registers registers;
	struct call call;

	if (read_call(task, &registers, &call) && !task->interruption_stands &&
	    is_interrupted(&call) && !meets_handler(task->tid, &registers, signal))
		repeat(task, &registers, &call);
}

void restart_after_interrupt(struct task *task)
{
	repeat_if_interrupted(task, 0);
}

static bool stops_process(int signal)
{
	return signal == SIGSTOP || signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

void restart_before_release(pid_t tid, int signal)
{
	if (!stops_process(signal))
		repeat_if_interrupted(&(struct task){.tid = tid}, signal);
}

static bool is_selected(const struct tasks *tasks, const struct call *call)
{
	return syscall_set_has(&tasks->options->selection->calls, call->abi, call_row(call));
}

/* Never too early a moment, so that no time-out is cut short. */
static uint64_t start_of(const struct tasks *tasks, const struct task *task,
			 const struct call *call, const struct stop *stop)
{
	bool entry_was_seen = (!task->misses_calls || is_selected(tasks, call)) &&
			      task->call.number == call->number &&
			      task->call.stack_pointer == call->stack_pointer;

	return entry_was_seen ? task->call.entered_ns : sleep_watch_start(task, stop->monotonic_ns);
}

static void set_deadline(struct tasks *tasks, struct task *task, const struct call *call,
			 const struct stop *stop)
{
	struct timeout timeout;

	if (task->deadline.ns || !call_timeout(task->tid, call, &timeout) ||
	    proc_signal_disposition(task->tid, stop->signal.number) != SIGNAL_IGNORED)
		return;
	task->deadline = (struct call_deadline){start_of(tasks, task, call, stop) + timeout.ns,
						timeout.result};
	task->call.number = call->number;
	task->call.stack_pointer = call->stack_pointer;
	tasks->next_deadline_ns = earlier_moment(tasks->next_deadline_ns, task->deadline.ns);
}

static bool end_if_time_is_up(struct task *task, const struct stop *stop)
{
	if (!task->deadline.ns || stop->monotonic_ns < task->deadline.ns)
		return false;
	arch_change_result(task->tid, task->deadline.result);
	task->deadline.ns = 0;
	return true;
}

void restart_after_signal(struct tasks *tasks, struct task *task, const struct stop *stop)
{
	struct registers registers;
	struct call call;

	if (!read_call(task, &registers, &call))
		return;
	if (meets_handler(task->tid, &registers, stop->signal.number)) {
		yield_to_handler(task, &registers, &call);
		return;
	}
	if (task->interruption_stands || stops_process(stop->signal.number))
		return;
	if (is_interrupted(&call)) {
		set_deadline(tasks, task, &call, stop);
		if (!end_if_time_is_up(task, stop))
			repeat(task, &registers, &call);
	} else if (tasks_follow_all(tasks) && task->plan == PLAN_STAY &&
		   (task->role != ROLE_SHOWN || !is_selected(tasks, &call))) {
		transfer_continue(task, &call, stop->signal.number);
	}
}

void restart_note_exit(struct task *task, const struct stop *stop)
{
	if (task->call.error != EINTR)
		task->deadline.ns = 0;
	else if (task->call_shown)
		task->interruption_stands = true;
	else
		end_if_time_is_up(task, stop);
}

void restart_note_group_stop(struct task *task)
{
	struct registers registers;
	struct call call;

	if (read_call(task, &registers, &call))
		task->interruption_stands = true;
	task->deadline.ns = 0;
}

void restart_note_entry(struct task *task, const struct stop *stop)
{
	task->interruption_stands = false;
	task->misses_calls = false;
	if (stop->stack_pointer == task->left_call.stack_pointer)
		task->left_call = (struct left_call){0};
	if (stop->entry.number != task->call.number ||
	    stop->stack_pointer != task->call.stack_pointer)
		task->deadline.ns = 0;
}

uint64_t restart_keep_deadlines(struct tasks *tasks, uint64_t now_ns)
{
	if (!tasks->next_deadline_ns || now_ns < tasks->next_deadline_ns)
		return tasks->next_deadline_ns;
	tasks->next_deadline_ns = 0;
	MAP_FOR_EACH(&tasks->by_tid, struct task, task) {
		if (!task->deadline.ns)
			continue;
		if (task->deadline.ns <= now_ns && task->state == TASK_IN_CALL)
			task_interrupt(task);
		/* Any other stop uses an interrupt up, so it may have to be repeated. */
		tasks->next_deadline_ns = earlier_moment(
			tasks->next_deadline_ns, max_u64(task->deadline.ns, now_ns + NS_PER_MS));
	}
	return tasks->next_deadline_ns;
}
