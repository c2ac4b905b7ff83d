/* What each stop means for markers. */
#include "tracer/markers.h"

#include "proc/entry.h"
#include "tracer/marked_task.h"
#include "tracer/marker_hit.h"
#include "tracer/marker_traps.h"
#include "tracer/restart.h"
#include "tracer/tamper.h"

#include "base/diagnostics.h"
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/user.h>
#include <unistd.h>

/* Mappings */

static struct address_range pages_at(remote_ptr start, uint64_t length)
{
	/* The kernel refuses these. */
	if (start % PAGE_SIZE || length > INT64_MAX)
		return (struct address_range){0, 0};
	return (struct address_range){start, start + length + -length % PAGE_SIZE};
}

/* Returns whether the call maps a file's code. */
static bool enter_mmap(const struct task *task)
{
	struct patches *patches = task->marked->patches;
	const struct call *call = &task->call;
	struct address_range range = pages_at(call->args[0], call->args[1]);
	bool of_file = !(call->args[3] & MAP_ANONYMOUS);

	if (call->args[3] & MAP_FIXED) {
		patches_remove_semaphores(patches, task->tid, range);
		/* Code that is moved to huge pages is copied back, with our breakpoints. */
		if (of_file)
			patches_remove_sites(patches, task->tid, range);
	}
	return of_file && (call->args[2] & PROT_EXEC);
}

static void leave_mmap(struct task *task, const struct stop *stop)
{
	struct address_range *loaded = &task->marked->loaded;
	remote_ptr start = abi_unsigned_word(task->call.abi, (uint64_t)stop->result);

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
	proc_path(&path, task->tid, *buffer_string(&name) == '/' ? "root/" : "cwd/");
	buffer_add_text(&path, buffer_string(&name));
	if (locate_grants_privileges(buffer_string(&path))) {
		task->marked->leaves_by_exec = true;
		task->plan = PLAN_DETACH;
	}
}

/* Returns whether the call's end must be seen. */
static bool enter_with_effect(struct tasks *tasks, struct task *task)
{
	struct marked_task *marked = task->marked;
	const struct call *call = &task->call;
	bool is_about_trap = (int)call->args[0] == SIGTRAP;

	if (call_has(call, CALL_MAPS))
		return enter_mmap(task);
	if (call_has(call, CALL_UNMAPS)) {
		struct address_range range = pages_at(call->args[0], call->args[1]);

		patches_remove_semaphores(marked->patches, task->tid, range);
		patches_remove_sites(marked->patches, task->tid, range);
	}
	if (call_has(call, CALL_SETS_ACTION) && is_about_trap) {
		trap_enter_sigaction(&marked->trap, task->tid, call);
		return true;
	}
	/* We could not restore the memory of its children. */
	if (call_is(call, "prctl") && (int)call->args[0] == PR_SET_DUMPABLE && !call->args[1] &&
	    geteuid() != 0)
		marked_task_unpatch(tasks, task, "makes itself undumpable");
	return call_has(call, CALL_SETS_MASK) ||
	       (call_has(call, CALL_SETS_OLD_ACTION) && is_about_trap &&
		(call->args[1] || call_is(call, "signal")));
}

static void enter_call(struct tasks *tasks, struct task *task)
{
	struct marked_task *marked = task->marked;

	if (task->is_loading_code)
		finish_loading(tasks, task);
	marked->awaits_exit = false;
	if (tamper_skips_call(task) || !marked_task_is_watched(marked))
		return;
	marked->awaits_exit = enter_with_effect(tasks, task);
	if (marked->awaits_exit || marked->trap.repair_is_due)
		task_set_state(tasks, task, TASK_IN_CALL);
	if (marked->is_guest && task->role == ROLE_HIDDEN && !tasks->filtered &&
	    call_is(&task->call, "execve"))
		enter_execve_as_guest(tasks, task);
}

static void leave_call(struct task *task, const struct stop *stop)
{
	struct marked_task *marked = task->marked;
	const struct syscall *awaited = marked->awaits_exit ? task->call.syscall : NULL;

	if (syscall_has(awaited, CALL_MAPS))
		leave_mmap(task, stop);
	else if (syscall_has(awaited, CALL_SETS_MASK))
		trap_read_mask(&marked->trap, task->tid);
	else if (syscall_has(awaited, CALL_SETS_ACTION))
		trap_leave_sigaction(&marked->trap, stop, &task->call);
	else if (awaited)
		marked->trap.action->known = false;
	marked->awaits_exit = false;
	if (marked->was_halted && stop->result == -EINTR)
		restart_after_interrupt(task);
	marked->was_halted = false;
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
	if (marked->hold_is_due)
		marked_task_hold_for_scan(tasks, task, stop);
	if (marked->trap.mask_is_stale)
		trap_read_mask(&marked->trap, task->tid);
	if (stop->kind == STOP_CALL_EXIT)
		leave_call(task, stop);

	const struct patch_site *site = traps_find_site(marked, stop);
	if (!site)
		return false;
	if (task->role == ROLE_SHOWN && task->plan != PLAN_DETACH)
		marker_hit_show(tasks, task, stop, site);
	traps_pass_breakpoint(tasks, task, stop);
	return true;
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
			traps_deliver_own(tasks, task, stop);
	}
	traps_tend_action(tasks, task, stop);
	marked_task_scan_if_ready(tasks, task);
}

static bool may_leave(struct tasks *tasks, struct task *task, const struct stop *stop)
{
	struct marked_task *marked = task->marked;

	if (marked->leaves_by_exec || task->state == TASK_EXITING)
		return true;
	marked_task_unpatch(tasks, task, "is wanted by a debugger");
	if (!patches_undo(marked->patches, task->tid))
		say("the markers of thread %d could not be taken out: it may die of SIGTRAP",
		    task->tid);
	traps_take_pending(tasks, task);
	/* PTRACE_TRACEME cannot wait for a better stop. */
	if (marked->trap.repair_is_due)
		return task->plan == PLAN_HAND_OVER && stop && stop_is_entry(stop);
	marked->trap.action->is_given_up = true;
	return true;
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
		traps_await_handler(task);
}
