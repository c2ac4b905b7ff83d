/* What each stop means for markers. */
#include "tracer/markers/markers.h"

#include "proc/entry.h"
#include "tracer/markers/hit.h"
#include "tracer/markers/marked_task.h"
#include "tracer/markers/traps.h"
#include "tracer/restart.h"
#include "tracer/tamper.h"

#include "base/diagnostics.h"
#include "base/memory.h"
#include "base/rlimits.h"
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

/* Mappings */

static struct address_range pages_at(remote_ptr start, uint64_t length)
{
	/* The kernel refuses these. */
	if (start % (uint64_t)getpagesize() || length > INT64_MAX)
		return (struct address_range){0, 0};
	return (struct address_range){start, start + length + -length % (uint64_t)getpagesize()};
}

/* Returns whether the call maps a file's code. */
static bool enter_mmap(struct markers *markers, const struct task *task)
{
	struct patches *patches = marked_of(markers, task)->patches;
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

static void leave_mmap(struct markers *markers, struct task *task, const struct stop *stop)
{
	struct address_range *loaded = &marked_of(markers, task)->loaded;
	remote_ptr start = abi_unsigned_word(task->call.abi, (uint64_t)stop->result);

	if (start % (uint64_t)getpagesize())
		return;
	if (!marked_of(markers, task)->is_loading_code)
		*loaded = (struct address_range){start, start};
	loaded->start = min_u64(loaded->start, start);
	loaded->end = max_u64(loaded->end, start + task->call.args[1]);
	marked_of(markers, task)->is_loading_code = true;
}

/* A loader maps the segments, clears what needs it, and closes the file before any of it runs. */
static void finish_loading(struct markers *markers, struct task *task)
{
	if (task->call.syscall && (task->call.syscall->classes & CLASS_MEMORY))
		return;
	marked_of(markers, task)->is_loading_code = false;
	patches_apply(marked_of(markers, task)->patches, &markers->catalog, task->tid,
		      marked_of(markers, task)->loaded);
}

/* Calls */

/* A traced process gains no privileges, and this one would not be traced but for the markers. */
static void enter_execve_as_guest(struct markers *markers, struct task *task)
{
	AUTO_BUFFER struct buffer name = {0};
	AUTO_BUFFER struct buffer path = {0};
	bool cut;

	live_source_aim(&markers->tasks->source, task->tid);
	if (!source_read_string(&markers->tasks->source.source, task->call.args[0], PATH_MAX, &name,
				&cut))
		return;
	proc_path(&path, task->tid, *buffer_string(&name) == '/' ? "root/" : "cwd/");
	buffer_add_text(&path, buffer_string(&name));
	if (locate_grants_privileges(buffer_string(&path))) {
		marked_of(markers, task)->leaves_by_exec = true;
		task->plan = PLAN_DETACH;
	}
}

/* Returns whether the call's end must be seen. */
static bool enter_with_effect(struct markers *markers, struct task *task)
{
	struct marked_task *marked = marked_of(markers, task);
	const struct call *call = &task->call;
	bool is_about_trap = (int)call->args[0] == SIGTRAP;

	if (call_has(call, CALL_MAPS))
		return enter_mmap(markers, task);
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
		marked_task_unpatch(markers, task, "makes itself undumpable");
	return call_has(call, CALL_SETS_MASK) ||
	       (call_has(call, CALL_SETS_OLD_ACTION) && is_about_trap &&
		(call->args[1] || call_is(call, "signal")));
}

static void enter_call(struct markers *markers, struct task *task)
{
	struct marked_task *marked = marked_of(markers, task);

	if (marked_of(markers, task)->is_loading_code)
		finish_loading(markers, task);
	marked->awaits_exit = false;
	if (tamper_skips_call(task) || !marked_task_is_watched(marked))
		return;
	marked->awaits_exit = enter_with_effect(markers, task);
	if (marked->awaits_exit || marked->trap.repair_is_due)
		task_set_state(markers->tasks, task, TASK_IN_CALL);
	if (marked->is_guest && task->role == ROLE_HIDDEN && !markers->tasks->filtered &&
	    call_is(&task->call, "execve"))
		enter_execve_as_guest(markers, task);
}

static void leave_call(struct markers *markers, struct task *task, const struct stop *stop)
{
	struct marked_task *marked = marked_of(markers, task);
	const struct syscall *awaited = marked->awaits_exit ? task->call.syscall : NULL;

	if (syscall_has(awaited, CALL_MAPS))
		leave_mmap(markers, task, stop);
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

static struct markers *markers_of(struct observer *observer)
{
	return CONTAINER_OF(observer, struct markers, observer);
}

static bool on_stop(struct observer *observer, struct task *task, struct stop *stop)
{
	struct markers *markers = markers_of(observer);

	if (stop_ends_task(stop))
		return false;
	if (!marked_of(markers, task))
		marked_task_meet(markers, task,
				 stop->kind == STOP_INTERRUPT || stop->kind == STOP_GROUP);

	struct marked_task *marked = marked_of(markers, task);
	if (!marked)
		return false;
	if (marked->hold_is_due)
		marked_task_hold_for_scan(markers, task, stop);
	if (marked->trap.mask_is_stale)
		trap_read_mask(&marked->trap, task->tid);
	if (stop->kind == STOP_CALL_EXIT)
		leave_call(markers, task, stop);

	const struct patch_site *site = traps_find_site(marked, stop);
	if (!site)
		return false;
	if (task->role == ROLE_SHOWN && task->plan != PLAN_DETACH)
		marker_hit_show(markers->tasks, task, stop, site);
	traps_pass_breakpoint(markers, task, stop);
	return true;
}

static void follow_stop(struct markers *markers, struct task *task, const struct stop *stop)
{
	struct marked_task *marked = marked_of(markers, task);

	if (!marked)
		return;
	if (stop_is_entry(stop)) {
		enter_call(markers, task);
	} else if (stop->kind == STOP_EXEC) {
		marked_task_exec(markers, task);
	} else if (stop->kind == STOP_INTERRUPT) {
		marked->was_halted = false;
	} else if (stop->kind == STOP_SIGNAL && marked_task_is_watched(marked)) {
		/* A handler runs with a mask of its own. */
		marked->trap.mask_is_stale = true;
		if (stop->signal.number == SIGTRAP)
			traps_deliver_own(markers, task, stop);
	}
	traps_tend_action(markers, task, stop);
	marked_task_scan_if_ready(markers, task);
}

static bool may_leave(struct markers *markers, struct task *task, const struct stop *stop)
{
	struct marked_task *marked = marked_of(markers, task);

	if (marked->leaves_by_exec || task->state == TASK_EXITING)
		return true;
	marked_task_unpatch(markers, task, "is wanted by a debugger");
	if (!patches_undo(marked->patches, task->tid))
		say("the markers of thread %d could not be taken out: it may die of SIGTRAP",
		    task->tid);
	/* A thread takes a breakpoint's trap before it can make a call. */
	if (!stop || (!stop_is_entry(stop) && stop->kind != STOP_CALL_EXIT))
		traps_take_pending(markers, task);
	/* PTRACE_TRACEME cannot wait for a better stop. */
	if (marked->trap.repair_is_due)
		return task->plan == PLAN_HAND_OVER && stop && stop_is_entry(stop);
	marked->trap.action->is_given_up = true;
	return true;
}

static void prepare(struct markers *markers, struct task *task, const struct stop *stop)
{
	if (!marked_of(markers, task))
		marked_task_meet(markers, task, false);

	struct marked_task *marked = marked_of(markers, task);
	marked->held_for_scan = false;
	if (task->plan != PLAN_STAY && may_leave(markers, task, stop))
		return;
	task->resumption.must_stay = true;
	task->resumption.runs_alone = marked->awaits_handler;
	task->resumption.sees_every_call |= marked->is_loading_code;
	marked->awaits_handler = false;
	/* That stop comes before any code runs, even a handler's. */
	if ((marked->trap.mask_is_stale || marked->trap.repair_is_due) &&
	    task->state == TASK_BETWEEN_CALLS)
		task_interrupt(task);
}

static void on_resume(struct observer *observer, struct task *task, const struct stop *stop)
{
	if (stop)
		follow_stop(markers_of(observer), task, stop);
	if (task->hold == HOLD_NONE)
		prepare(markers_of(observer), task, stop);
}

static void on_birth(struct observer *observer, struct task *child, struct task *parent)
{
	if (parent)
		marked_task_inherit(markers_of(observer), parent, child);
}

static void on_end(struct observer *observer, struct task *task, bool is_gone)
{
	if (is_gone)
		marked_task_forget(markers_of(observer), task);
}

static uint64_t on_tick(struct observer *observer, UNUSED uint64_t now_ns)
{
	if (observer->tasks->has_all_threads && !markers_of(observer)->has_scanned)
		markers_scan_attached(markers_of(observer));
	return 0;
}

static void on_let_go(struct observer *observer)
{
	markers_unpatch_all(markers_of(observer));
}

/* The run */

struct markers *markers_new(struct tasks *tasks, struct marker_pattern *patterns, size_t count)
{
	struct markers *markers = xcalloc(1, sizeof *markers);

	markers->observer = (struct observer){.birth = on_birth,
					      .stop = on_stop,
					      .resume = on_resume,
					      .end = on_end,
					      .tick = on_tick,
					      .let_go = on_let_go};
	markers->tasks = tasks;
	tasks_add_observer(tasks, &markers->observer);
	sdt_catalog_init(&markers->catalog, patterns, count);
	/* Each patched process takes a descriptor. */
	limits_raise();
	return markers;
}

void markers_add_calls(struct syscall_set *calls)
{
	static const enum call_attribute watched[] = {
		CALL_MAPS,        CALL_UNMAPS,          CALL_SETS_MASK,
		CALL_SETS_ACTION, CALL_SETS_OLD_ACTION, CALL_RENAMES};

	for (size_t i = 0; i < ARRAY_LENGTH(watched); i++)
		syscall_set_add_having(calls, watched[i]);
}

void markers_conclude(struct markers *markers)
{
	if (markers->has_scanned)
		sdt_catalog_report_unmatched(&markers->catalog);
	else
		say("markers were not traced: not every thread had stopped yet");
}

void markers_free(struct markers *markers)
{
	sdt_catalog_release(&markers->catalog);
	free(markers);
}
