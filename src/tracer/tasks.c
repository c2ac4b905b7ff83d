#include "tracer/tasks.h"

#include "base/clock.h"
#include "base/memory.h"

#include "arch/arch.h"
#include "base/files.h"
#include <assert.h>
#include <sys/ptrace.h>

void tasks_init(struct tasks *tasks, const struct tracer_options *options,
		struct publisher *publisher)
{
	*tasks = (struct tasks){.options = options,
				.publisher = publisher,
				.has_all_threads = !options->follow_forks && !options->follows_all};
	live_source_init(&tasks->source, options->stacks);
	if (options->stacks && !options->needs_no_calls && !options->pid_count)
		tasks_set_mapping_epoch(tasks, 1);
}

void tasks_add_observer(struct tasks *tasks, struct observer *observer)
{
	assert(tasks->observer_count < OBSERVER_LIMIT);
	observer->tasks = tasks;
	observer->slot = tasks->observer_count++;
	tasks->observers[observer->slot] = observer;
}

void tasks_set_mapping_epoch(struct tasks *tasks, uint64_t epoch)
{
	tasks->mapping_epoch = epoch;
	unwinder_set_mapping_epoch(tasks->source.unwinder, epoch);
}

static void free_task(void *pointer)
{
	struct task *task = pointer;

	map_release(&task->tamper_counts, free);
	free(task->transfer);
	free(task);
}

void tasks_release(struct tasks *tasks)
{
	map_release(&tasks->tried_descendants, NULL);
	MAP_FOR_EACH(&tasks->by_tid, struct task, task)
		TELL_OBSERVERS(tasks, end, task, true);
	map_release(&tasks->by_tid, free_task);
	live_source_release(&tasks->source);
}

static bool is_attaching(const struct task *task)
{
	return task->state == TASK_NEW &&
	       (task->origin == ORIGIN_NAMED || task->origin == ORIGIN_SIBLING);
}

struct task *tasks_add(struct tasks *tasks, pid_t tid, enum task_role role,
		       enum thread_origin origin)
{
	struct task *task = xcalloc(1, sizeof *task);

	*task = (struct task){.tid = tid,
			      .state = TASK_NEW,
			      .role = role,
			      .origin = origin,
			      .abi = arch_host()->native};
	map_put(&tasks->by_tid, (uint64_t)tid, task);
	task_set_awaited(tasks, task, role != ROLE_HIDDEN);
	tasks->attaching_count += is_attaching(task);
	return task;
}

void tasks_remove(struct tasks *tasks, struct task *task)
{
	TELL_OBSERVERS(tasks, end, task, true);
	task_set_state(tasks, task, TASK_EXITING);
	task_set_awaited(tasks, task, false);
	task_set_hold(tasks, task, HOLD_NONE);
	live_source_forget(&tasks->source, task->tid);
	map_remove(&tasks->by_tid, (uint64_t)task->tid);
	free_task(task);
}

struct task **tasks_snapshot(const struct tasks *tasks)
{
	struct task **all = xcalloc(tasks->by_tid.count + 1, sizeof(struct task *));
	size_t count = 0;

	MAP_FOR_EACH(&tasks->by_tid, struct task, task)
		all[count++] = task;
	return all;
}

unsigned tasks_ptrace_options(const struct tracer_options *options, bool filtered)
{
	unsigned bits = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT;

	if (options->follow_forks || filtered || options->follows_all)
		bits |= PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE;
	if (filtered)
		bits |= PTRACE_O_TRACESECCOMP;
	/* Without a tracer, filtered calls fail: a program would go on, with wrong results. */
	if (options->kill_on_exit || filtered)
		bits |= PTRACE_O_EXITKILL;
	return bits;
}

void tasks_note_filter(struct tasks *tasks, const struct task *task)
{
	tasks->filtered = true;
	if (tasks->mapping_epoch)
		tasks_set_mapping_epoch(tasks, 0);
	ptrace(PTRACE_SETOPTIONS, task->tid, NULL,
	       (long)tasks_ptrace_options(tasks->options, true));
}

void task_set_state(struct tasks *tasks, struct task *task, enum task_state state)
{
	tasks->attaching_count -= is_attaching(task);
	task->state = state;
}

void task_set_awaited(struct tasks *tasks, struct task *task, bool awaited)
{
	tasks->awaited_count += (size_t)awaited - (size_t)task->awaited;
	task->awaited = awaited;
}

void task_set_hold(struct tasks *tasks, struct task *task, enum task_hold hold)
{
	tasks->held_count += (size_t)(hold != HOLD_NONE) - (size_t)(task->hold != HOLD_NONE);
	task->hold = hold;
}

bool task_sees_every_call(const struct tasks *tasks, const struct task *task)
{
	if (!tasks_skip_calls(tasks) ||
	    (task->role == ROLE_LAUNCHER && !tasks->filtered && !tasks->options->shows_no_calls) ||
	    task->deadline.ns || task->interruption_stands || task->transfer ||
	    task->resumption.sees_every_call)
		return true;
	/* In another ABI every call stops anyway, and the return to ours must be seen. */
	return task->role != ROLE_HIDDEN && !abi_is_native(task->abi) &&
	       !tasks->options->shows_no_calls;
}

void task_resume(const struct tasks *tasks, struct task *task)
{
	int request = PTRACE_CONT;

	if (task->state == TASK_GROUP_STOPPED)
		request = PTRACE_LISTEN;
	else if (task->state == TASK_IN_CALL || task_sees_every_call(tasks, task))
		request = PTRACE_SYSCALL;
	task->misses_calls |= request == PTRACE_CONT;
	ptrace(request, task->tid, NULL, (long)task->resume_signal);
	task->resume_signal = 0;
}

void task_interrupt(const struct task *task)
{
	ptrace(PTRACE_INTERRUPT, task->tid, NULL, NULL);
}

struct event task_event(struct tasks *tasks, const struct task *task, const struct stop *stop,
			enum event_kind kind)
{
	struct event event = publisher_event(tasks->publisher, kind, task->tid, task->abi,
					     stop ? stop->monotonic_ns : clock_ns(CLOCK_MONOTONIC));

	live_source_aim(&tasks->source, task->tid);
	event.instruction_pointer = stop ? stop->instruction_pointer : 0;
	event.source = &tasks->source.source;
	event.last_call = task->call.syscall ? &task->call : NULL;
	return event;
}

void task_announce(struct tasks *tasks, struct task *task, uint32_t thread_count)
{
	if (task->announced || task->role == ROLE_HIDDEN)
		return;

	struct event event = task_event(tasks, task, NULL, EVENT_ATTACHED);
	event.attached.origin = task->origin;
	event.attached.thread_count = thread_count;
	event.attached.parent = task->parent;
	task->announced = true;
	/* It is still a copy of us, and its execve may not be selected. */
	if (task->role == ROLE_LAUNCHER)
		live_source_supply_name(&tasks->source, base_name(tasks->options->command_path));
	publish(tasks->publisher, &event);
}
