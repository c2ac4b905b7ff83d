/* What each stop means for markers. */
#include "tracer/markers.h"

#include "base/clock.h"
#include "base/files.h"
#include "tracer/guard.h"
#include "tracer/marked_task.h"
#include "tracer/marker_hit.h"
#include "tracer/remote_call.h"
#include "tracer/restart.h"
#include "tracer/tamper.h"

#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <unistd.h>

#define HALT_PATIENCE_NS (100 * NS_PER_MS)

/* Mappings */

static struct address_range pages_at(remote_ptr start, uint64_t length)
{
	/* The kernel refuses these. */
	if (start % PAGE_SIZE || length > INT64_MAX)
		return (struct address_range){0, 0};
	return (struct address_range){start, start + length + -length % PAGE_SIZE};
}

/* Returns whether the call maps a file's code. */
static bool enter_mmap(struct patches *patches, const struct call *call)
{
	struct address_range range = pages_at(call->args[0], call->args[1]);
	bool of_file = !(call->args[3] & MAP_ANONYMOUS);

	if (call->args[3] & MAP_FIXED) {
		patches_remove_semaphores(patches, range);
		/* Code that is moved to huge pages is copied back, with our breakpoints. */
		if (of_file)
			patches_remove_sites(patches, range);
	}
	return of_file && (call->args[2] & PROT_EXEC);
}

static void leave_mmap(struct task *task, const struct stop *stop)
{
	struct address_range *loaded = &task->marked->loaded;
	remote_ptr start =
		task->call.abi == ABI_I386 ? (uint32_t)stop->result : (uint64_t)stop->result;

	if (start % PAGE_SIZE)
		return;
	if (!task->is_loading_code)
		*loaded = (struct address_range){start, start};
	loaded->start = min_u64(loaded->start, start);
	loaded->end = max_u64(loaded->end, start + task->call.args[1]);
	task->is_loading_code = true;
}

/* A loader maps the segments, clears what needs it, and closes the file before any of it runs. */
static void finish_loading(struct tasks *tasks, struct task *task)
{
	if (task->call.syscall && (task->call.syscall->classes & CLASS_MEMORY))
		return;
	task->is_loading_code = false;
	patches_apply(task->marked->patches, &tasks->markers->catalog, task->tid,
		      task->marked->loaded);
}

/* Calls */

/* A traced process gains no privileges, and this one would not be traced but for the markers. */
static void enter_execve_as_guest(struct tasks *tasks, struct task *task)
{
	AUTO_BUFFER struct buffer name = {0};
	AUTO_BUFFER struct buffer path = {0};
	bool cut;

	live_source_aim(&tasks->source, task->tid);
	if (!marker_read_string(&tasks->source.source, task->call.args[0], PATH_MAX, &name, &cut))
		return;
	buffer_printf(&path, "/proc/%d/%s/%s", task->tid,
		      *buffer_string(&name) == '/' ? "root" : "cwd", buffer_string(&name));
	if (guard_grants_privileges(buffer_string(&path)) &&
	    access(buffer_string(&path), X_OK) == 0) {
		task->marked->leaves_by_exec = true;
		task->plan = PLAN_DETACH;
	}
}

/* Returns whether the call's end must be seen. */
static bool enter_with_effect(struct tasks *tasks, struct task *task, enum call_effect effect)
{
	struct marked_task *marked = task->marked;
	const struct call *call = &task->call;

	switch (effect) {
	case EFFECT_MAP:
		return enter_mmap(marked->patches, call);
	case EFFECT_UNMAP:
		patches_remove_semaphores(marked->patches, pages_at(call->args[0], call->args[1]));
		patches_remove_sites(marked->patches, pages_at(call->args[0], call->args[1]));
		return false;
	case EFFECT_SIGNAL_MASK:
		return true;
	case EFFECT_SIGNAL_ACTION:
		if ((int)call->args[0] == SIGTRAP)
			trap_enter_sigaction(&marked->trap, task->tid, call);
		return (int)call->args[0] == SIGTRAP;
	case EFFECT_OLD_SIGNAL_ACTION:
		return (int)call->args[0] == SIGTRAP && (call->args[1] || call_is(call, "signal"));
	case EFFECT_PRCTL:
		/* We could not restore the memory of its children. */
		if ((int)call->args[0] == PR_SET_DUMPABLE && !call->args[1] && geteuid() != 0)
			marked_task_unpatch(tasks, task, "makes itself undumpable");
		return false;
	default:
		return false;
	}
}

static void enter_call(struct tasks *tasks, struct task *task)
{
	struct marked_task *marked = task->marked;
	enum call_effect effect = call_effect_of(&tasks->markers->effects, &task->call);

	if (task->is_loading_code)
		finish_loading(tasks, task);
	marked->effect = EFFECT_NONE;
	if (tamper_skips_call(task) || !marked_task_is_watched(marked))
		return;
	if (enter_with_effect(tasks, task, effect))
		marked->effect = effect;
	if (marked->effect || marked->trap.repair_is_due)
		task_set_state(tasks, task, TASK_IN_CALL);
	if (marked->is_guest && task->role == ROLE_HIDDEN && !tasks->filtered &&
	    call_is(&task->call, "execve"))
		enter_execve_as_guest(tasks, task);
}

static void leave_call(struct task *task, const struct stop *stop)
{
	struct marked_task *marked = task->marked;

	if (marked->effect == EFFECT_MAP)
		leave_mmap(task, stop);
	else if (marked->effect == EFFECT_SIGNAL_MASK)
		trap_read_mask(&marked->trap, task->tid);
	else if (marked->effect == EFFECT_SIGNAL_ACTION)
		trap_leave_sigaction(&marked->trap, stop, &task->call);
	else if (marked->effect == EFFECT_OLD_SIGNAL_ACTION)
		marked->trap.action->known = false;
	marked->effect = EFFECT_NONE;
	if (marked->was_halted && stop->result == -EINTR)
		restart_after_interrupt(task);
	marked->was_halted = false;
}

/* Our breakpoints */

static const struct patch_site *site_hit_at(const struct marked_task *marked,
					    const struct stop *stop)
{
	if (stop->kind != STOP_SIGNAL || stop->signal.number != SIGTRAP)
		return NULL;
	/* Ours merges with a SIGTRAP that is pending. If that was blocked, ours has set it free. */
	if (!trap_is_forced(stop) && !marked->trap.blocked)
		return NULL;
	return patches_find(marked->patches, stop->instruction_pointer - ARCH_BREAKPOINT_SIZE);
}

static void pass_breakpoint(struct task *task, const struct stop *stop)
{
	struct trap_state *trap = &task->marked->trap;

	if (trap_after_breakpoint(trap, task->tid))
		trap->repair_is_due |= trap->action->users == 1 || task->marked->patches->undone;
	/* The kernel queues a blocked signal again. */
	if (!trap_is_forced(stop))
		task->resume_signal = SIGTRAP;
	if (trap->repair_is_due)
		trap_repair_action(trap, stop, task->resume_signal);
}

/* A task that was stopped between its trap and the signal must not take that with it. */
static void take_pending_trap(struct task *task)
{
	struct registers registers;
	struct stop stop;

	if (!task->marked->patches->sites.count || task->resume_signal ||
	    arch_get_registers(task->tid, &registers) < 0 ||
	    !patches_find(task->marked->patches,
			  arch_instruction_pointer(&registers) - ARCH_BREAKPOINT_SIZE) ||
	    !trap_is_pending(task->tid))
		return;
	do {
		ptrace(PTRACE_CONT, task->tid, NULL, NULL);
		if (!remote_wait_for_stop(task->tid, &stop))
			return;
	} while (stop.kind != STOP_SIGNAL);
	if (site_hit_at(task->marked, &stop))
		pass_breakpoint(task, &stop);
	else
		task->resume_signal = stop.signal.number;
}

/* The program's own SIGTRAP */

static void wait_until_stopped(pid_t tid, uint64_t deadline_ns)
{
	while (!stop_is_current(tid) && clock_ns(CLOCK_MONOTONIC) < deadline_ns)
		sched_yield();
}

static bool could_reset_action(const struct task *other, const struct task *task)
{
	return other != task && other->marked && other->marked->trap.blocked &&
	       other->marked->trap.action == task->marked->trap.action &&
	       other->state == TASK_BETWEEN_CALLS;
}

/* They stay stopped until the main loop comes to them. Returns whether there are any. */
static bool halt_blocking_siblings(struct tasks *tasks, const struct task *task)
{
	uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + HALT_PATIENCE_NS;

	MAP_FOR_EACH(&tasks->by_tid, struct task, other) {
		if (!could_reset_action(other, task) || stop_is_current(other->tid))
			continue;
		other->marked->was_halted = true;
		task_interrupt(other);
		wait_until_stopped(other->tid, deadline_ns);
	}
	return task->marked->trap.action->users > 1;
}

static void deliver_own_trap(struct tasks *tasks, struct task *task, const struct stop *stop)
{
	struct marked_task *marked = task->marked;
	struct trap_state *trap = &marked->trap;

	/* A breakpoint of its own then kills it, as it would without us. */
	if (trap_is_forced(stop) && (trap->blocked || trap_is_ignored(trap)))
		trap->action->known = false;
	if (!trap_action_is_special(trap))
		return;
	if (trap_is_ignored(trap)) {
		task->resume_signal = 0;
		return;
	}
	marked->awaits_handler =
		marked->patches->sites.count && halt_blocking_siblings(tasks, task);
	trap_repair_action(trap, stop, true);
	trap_note_delivery(trap);
}

/* The hooks */

bool markers_take_stop(struct tasks *tasks, struct task *task, const struct stop *stop)
{
	if (!task->marked)
		marked_task_meet(tasks, task,
				 stop->kind == STOP_INTERRUPT || stop->kind == STOP_GROUP);

	struct marked_task *marked = task->marked;
	if (!marked)
		return false;
	if (marked->trap.mask_is_stale)
		trap_read_mask(&marked->trap, task->tid);
	if (stop->kind == STOP_CALL_EXIT)
		leave_call(task, stop);

	const struct patch_site *site = site_hit_at(marked, stop);
	if (!site)
		return false;
	if (task->role == ROLE_SHOWN && task->plan != PLAN_DETACH)
		marker_hit_show(tasks, task, stop, site);
	pass_breakpoint(task, stop);
	return true;
}

static void tend_action(struct tasks *tasks, struct task *task, const struct stop *stop)
{
	struct trap_state *trap = &task->marked->trap;
	bool may_call = stop->kind == STOP_CALL_EXIT || stop->kind == STOP_INTERRUPT ||
			(stop->kind == STOP_GROUP && task->plan != PLAN_STAY);
	bool called = false;

	if (!trap->action->known && !task->marked->patches->undone)
		called = trap_learn_action(trap, stop, may_call);
	else if (trap->repair_is_due && may_call)
		called = trap_repair_action(trap, stop, false);
	if (called)
		task_interrupt(task);
	marked_task_scan_if_ready(tasks, task);
}

void markers_follow_stop(struct tasks *tasks, struct task *task, const struct stop *stop)
{
	struct marked_task *marked = task->marked;

	if (!marked)
		return;
	if (stop_is_entry(stop)) {
		enter_call(tasks, task);
	} else if (stop->kind == STOP_EXEC) {
		marked_task_exec(tasks, task);
	} else if (stop->kind == STOP_INTERRUPT) {
		marked->was_halted = false;
	} else if (stop->kind == STOP_SIGNAL && marked_task_is_watched(marked)) {
		/* A handler runs with a mask of its own. */
		marked->trap.mask_is_stale = true;
		if (stop->signal.number == SIGTRAP)
			deliver_own_trap(tasks, task, stop);
	}
	tend_action(tasks, task, stop);
}

static bool may_leave(struct tasks *tasks, struct task *task, const struct stop *stop)
{
	struct marked_task *marked = task->marked;

	if (marked->leaves_by_exec || task->state == TASK_EXITING)
		return true;
	marked_task_unpatch(tasks, task, "is wanted by a debugger");
	take_pending_trap(task);
	/* PTRACE_TRACEME cannot wait for a better stop. */
	return !marked->trap.repair_is_due ||
	       (task->plan == PLAN_HAND_OVER && stop && stop_is_entry(stop));
}

bool markers_prepare(struct tasks *tasks, struct task *task, const struct stop *stop)
{
	if (!task->marked)
		marked_task_meet(tasks, task, false);

	struct marked_task *marked = task->marked;
	marked->held_for_scan = false;
	if (task->plan != PLAN_STAY && may_leave(tasks, task, stop))
		return true;
	/* That stop comes before any code runs, even a handler's. */
	if ((marked->trap.mask_is_stale || marked->trap.repair_is_due) &&
	    task->state == TASK_BETWEEN_CALLS)
		task_interrupt(task);
	return false;
}

void markers_after_resume(struct task *task)
{
	if (task->marked->awaits_handler)
		wait_until_stopped(task->tid, clock_ns(CLOCK_MONOTONIC) + HALT_PATIENCE_NS);
	task->marked->awaits_handler = false;
}
