#include "tracer/calls.h"

#include "abi/names.h"
#include "base/clock.h"
#include "tracer/hidden.h"
#include "tracer/restart.h"
#include "tracer/tamper.h"

#include "base/files.h"
#include "proc/memory.h"
#include "symbols/maps/address_space.h"
#include "tracer/call_reading.h"
#include <limits.h>

static void begin_call(struct task *task, const struct stop *stop)
{
	const struct syscall *syscall = syscall_by_number(stop->abi, stop->entry.number);

	task->call = (struct call){
		.abi = stop->abi,
		.number = stop->entry.number,
		.syscall = syscall,
		.resumes = task->last_syscall,
		.stack_pointer = stop->stack_pointer,
		.entered_ns = stop->monotonic_ns,
		.predates_attach = task->was_attached_in_call,
		.state = CALL_RUNNING,
	};
	memcpy(task->call.args, stop->entry.args, sizeof task->call.args);
	if (syscall && syscall->selector_mask)
		call_unwrap_inner(task->tid, &task->call);
	task_note_syscall(task, task->call.syscall);
	task->was_attached_in_call = false;
	task->call_shown = false;
	task->result_lost = false;
}

static void note_abi(struct tasks *tasks, struct task *task, const struct stop *stop)
{
	if (task->abi == stop->abi || tasks->options->shows_no_calls)
		return;
	task->abi = stop->abi;
	if (task->role == ROLE_SHOWN) {
		struct event event = task_event(tasks, task, stop, EVENT_ABI_CHANGED);

		publish(tasks->publisher, &event);
	}
}

static void show_entry(struct tasks *tasks, struct task *task, const struct stop *stop)
{
	const struct syscall *syscall = task->call.syscall;

	if (tasks->options->shows_no_calls)
		return;
	/* Spares making an event of most calls that are not wanted. */
	if (syscall &&
	    !syscall_set_has(&tasks->options->selection->calls, stop->abi, syscall->row)) {
		tasks->unselected_stops += !tasks->filtered;
		return;
	}

	struct event event = task_event(tasks, task, stop, EVENT_CALL_ENTRY);
	event.call = &task->call;
	tasks->source.entry = stop;
	TELL_OBSERVERS(tasks, call, task, &event);
	if (!selection_wants_entry(tasks->options->selection, &event))
		return;
	tamper_with_entry(tasks, task);
	task->call_shown = true;
	publish(tasks->publisher, &event);

	/* The call's time starts here: decoding and unwinding are ours, not the program's. */
	task->call_resumed_ns = clock_ns(CLOCK_MONOTONIC);
	task->call_system_start_ns = stop->system_ns;
	if (task->hold == HOLD_DELAY)
		task->held_until_ns += task->call_resumed_ns - event.monotonic_ns;
}

/* Called at both ends of a call, since another thread can be unwound between them. */
static void watch_mappings(struct tasks *tasks, const struct call *call)
{
	if (tasks->mapping_epoch && (!call->syscall || call->syscall->classes & CLASS_MEMORY))
		tasks_set_mapping_epoch(tasks, tasks->mapping_epoch + 1);
}

/* Loaders of JNI code remove a library once it is mapped, and only root can open it after that. */
static void keep_removed_code(struct tasks *tasks, const struct task *task)
{
	struct remote_source memory = remote_source_of(task->tid);
	char path[PATH_MAX] = {0};

	if (remote_read(task->tid, call_argument(&task->call, ARG_REMOVES), path, sizeof path - 1))
		address_space_keep_files(
			unwinder_visit(tasks->source.unwinder, task->tid, &memory.source),
			base_name(path));
}

/* The command's execve is the launcher's last call, and the first that is shown. */
static bool starts_command(const struct task *task)
{
	return task->role == ROLE_LAUNCHER && call_has(&task->call, CALL_EXECS);
}

void call_enter(struct tasks *tasks, struct task *task, const struct stop *stop)
{
	bool filtered = stop->kind == STOP_CALL_FILTERED;

	/* A task that sees every call stops twice at those that the filter picks. */
	if (filtered && task->state == TASK_IN_CALL)
		return;
	restart_note_entry(task, stop);
	begin_call(task, stop);
	note_abi(tasks, task, stop);
	watch_mappings(tasks, &task->call);
	if (tasks->source.unwinder && task->role == ROLE_SHOWN &&
	    call_takes(&task->call, ARG_REMOVES))
		keep_removed_code(tasks, task);
	if (task->role == ROLE_SHOWN || starts_command(task))
		show_entry(tasks, task, stop);
	else
		tasks->hidden_stops += filtered;
	if (tasks_follow_all(tasks) && task->role != ROLE_LAUNCHER && !tamper_skips_call(task))
		hidden_note_entry(tasks, task);
	if (!filtered || task->call_shown || task->masked_clone.active || starts_command(task))
		task_set_state(tasks, task, TASK_IN_CALL);
}

void call_enter_unseen(struct tasks *tasks, struct task *task, const struct stop *stop)
{
	restart_note_entry(task, stop);
	begin_call(task, stop);
	task_set_state(tasks, task, TASK_IN_CALL);
}

static void count_toward_limit(struct tasks *tasks, const struct task *task)
{
	if (task->call.state == CALL_RETURNED &&
	    selection_wants_outcome(tasks->options->selection, &task->call))
		tasks->counted_calls++;
}

static void show_exit(struct tasks *tasks, struct task *task, const struct stop *stop)
{
	struct event event = task_event(tasks, task, stop, EVENT_CALL_EXIT);

	event.call = &task->call;
	task->call.wall_ns =
		event.monotonic_ns - min_u64(task->call_resumed_ns, event.monotonic_ns);
	TELL_OBSERVERS(tasks, call, task, &event);
	task->call_shown = false;
	publish(tasks->publisher, &event);
	count_toward_limit(tasks, task);
}

static bool made_task(const struct call *call)
{
	return call->result > 0 && call_has(call, CALL_FORKS);
}

static bool is_shown(const struct tasks *tasks, pid_t tid)
{
	const struct task *task = tasks_find(tasks, tid);

	return task && task->role == ROLE_SHOWN;
}

void call_return(struct tasks *tasks, struct task *task, const struct stop *stop)
{
	struct call *call = &task->call;

	/* Otherwise we began to watch in the middle of the call. */
	if (task->state != TASK_IN_CALL)
		return;
	task_set_state(tasks, task, TASK_BETWEEN_CALLS);

	bool failed =
		!call_has(call, CALL_INFALLIBLE) && stop->result < 0 && stop->result >= -ERRNO_MAX;
	call->state = CALL_RETURNED;
	call->result = stop->result;
	call->error = failed ? (int)-stop->result : 0;

	hidden_note_call_end(tasks, task);
	tamper_with_exit(tasks, task);

	restart_note_exit(task, stop);
	tasks->saw_unfollowed |= made_task(call);
	watch_mappings(tasks, call);

	if (tasks->mapping_epoch && made_task(call) && !is_shown(tasks, (pid_t)call->result))
		tasks_set_mapping_epoch(tasks, 0);
	if (task->call_shown) {
		call->system_ns =
			stop->system_ns - min_u64(task->call_system_start_ns, stop->system_ns);
		show_exit(tasks, task, stop);
	}
	note_abi(tasks, task, stop);
}

void call_cut_short(struct tasks *tasks, struct task *task, const struct stop *stop,
		    enum call_state state)
{
	if (!task->call_shown)
		return;
	task->call.state = task->result_lost ? CALL_UNAVAILABLE : state;
	show_exit(tasks, task, stop);
}
