/* Which tasks share which patches: births, attaching, execve and ends. */
#include "arch/registers.h"
#include "base/clock.h"
#include "base/diagnostics.h"
#include "base/memory.h"
#include "proc/memory.h"
#include "proc/threads.h"
#include "tracer/markers/marked_task.h"

#include <linux/kcmp.h>
#include <linux/sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A parent that is killed as it forks never reports its child. */
#define PARENT_PATIENCE_NS (500 * NS_PER_MS)
/* A thread in an uninterruptible sleep must not keep the others stopped. */
#define SIBLING_PATIENCE_NS (200 * NS_PER_MS)

/* Restoring */

static void unpatch_for(struct markers *markers, struct task *task)
{
	struct marked_task *marked = marked_of(markers, task);

	patches_undo(marked->patches, task->tid);
	marked->trap.repair_is_due |= trap_action_is_special(&marked->trap);
}

void marked_task_unpatch(struct markers *markers, struct task *task, const char *reason)
{
	struct patches *patches = marked_of(markers, task)->patches;

	if (patches->undone)
		return;
	if (reason && patches->sites.count)
		say("process %d %s, so its markers are no longer traced", task->tid, reason);
	MAP_FOR_EACH(&markers->tasks->by_tid, struct task, other) {
		if (marked_of(markers, other) && marked_of(markers, other)->patches == patches)
			unpatch_for(markers, other);
	}
}

void markers_unpatch_all(struct markers *markers)
{
	/* What was restored earlier has had its repair, and its action is no longer tracked. */
	MAP_FOR_EACH(&markers->tasks->by_tid, struct task, task) {
		if (marked_of(markers, task) && !marked_of(markers, task)->patches->undone)
			marked_of(markers, task)->trap.repair_is_due |=
				trap_action_is_special(&marked_of(markers, task)->trap);
	}
	MAP_FOR_EACH(&markers->tasks->by_tid, struct task, task) {
		if (marked_of(markers, task))
			patches_undo(marked_of(markers, task)->patches, task->tid);
	}
}

void marked_task_forget(struct markers *markers, struct task *task)
{
	if (!marked_of(markers, task))
		return;
	patches_drop(marked_of(markers, task)->patches);
	trap_state_release(&marked_of(markers, task)->trap);
	free(marked_of(markers, task));
	task->slots[markers->observer.slot] = NULL;
}

/* Births */

static void mark(struct markers *markers, struct task *task, struct patches *patches,
		 struct trap_state trap)
{
	task->slots[markers->observer.slot] = xcalloc(1, sizeof *marked_of(markers, task));
	marked_of(markers, task)->patches = patches;
	marked_of(markers, task)->trap = trap;
}

static void keep_if_hidden(struct markers *markers, struct task *task)
{
	if (task->role == ROLE_HIDDEN && !markers->tasks->letting_go) {
		task->plan = PLAN_STAY;
		task_set_awaited(markers->tasks, task, false);
	}
}

static void share_memory(struct markers *markers, struct task *task, const struct task *kin,
			 struct trap_state trap)
{
	struct patches *patches = marked_of(markers, kin)->patches;

	patches->users++;
	mark(markers, task, patches, trap);
	if (!patches->undone || patches->out_of_reach)
		keep_if_hidden(markers, task);
}

/* The task has not run in it yet, so no trap is on its way. */
static void own_memory(struct markers *markers, struct task *task, struct patches *patches,
		       struct trap_state trap)
{
	mark(markers, task, patches, trap);
	if (patches->out_of_reach) {
		say("the markers of process %d cannot be unpatched: if it outlives utrace, it "
		    "may die of SIGTRAP",
		    task->tid);
		keep_if_hidden(markers, task);
	} else if (task->role == ROLE_HIDDEN || task->plan != PLAN_STAY ||
		   markers->tasks->letting_go) {
		patches_undo(patches, task->tid);
		map_release(&patches->sites, free);
		map_release(&patches->semaphores, free);
	} else if (patches_lack_descriptor(patches)) {
		marked_task_unpatch(markers, task, "is one more than utrace may open files for");
	}
}

static uint64_t clone_flags_of(const struct task *parent, pid_t child)
{
	struct call call = parent->call;
	struct registers registers;
	uint64_t flags;

	/* The filter may have let the call through unseen, but not one of another ABI. */
	if (parent->state != TASK_IN_CALL && arch_get_registers(parent->tid, &registers) == 0 &&
	    (call.abi == arch_code_abi(&registers) ||
	     call.number != arch_call_number(&registers))) {
		call.abi = arch_code_abi(&registers);
		call.syscall = syscall_by_number(call.abi, arch_call_number(&registers));
		call.args[0] = arch_call_argument(&registers, call.abi, 0);
	}
	if (call_has(&call, CALL_SHARES_MEMORY))
		return CLONE_VM;
	if (call_takes(&call, ARG_CLONE_FLAGS))
		return (uint32_t)call.args[0];
	if (call_has(&call, CALL_CLONE_ARGS) &&
	    remote_read(parent->tid, call.args[0], &flags, sizeof flags) == sizeof flags)
		return flags;
	return proc_process_of(child) == child ? 0 : CLONE_VM | CLONE_SIGHAND | CLONE_THREAD;
}

static struct trap_state inherit_trap(const struct marked_task *parent, uint64_t clone_flags)
{
	struct trap_state trap = trap_state_inherit(&parent->trap, clone_flags);

	trap.action->known &= marked_task_is_watched(parent) || (clone_flags & CLONE_SIGHAND);
	return trap;
}

void marked_task_inherit(struct markers *markers, struct task *parent, struct task *child)
{
	if (marked_of(markers, child))
		return;

	const struct marked_task *model = marked_of(markers, parent);
	uint64_t flags = clone_flags_of(parent, child->tid);
	struct trap_state trap = inherit_trap(model, flags);

	if (flags & CLONE_VM)
		share_memory(markers, child, parent, trap);
	else
		own_memory(markers, child, patches_copy(model->patches, child->tid), trap);
	if (model->patches->undone && !(flags & CLONE_VM))
		patches_undo(marked_of(markers, child)->patches, child->tid);
	marked_of(markers, child)->is_guest = (flags & CLONE_VM) && !(flags & CLONE_THREAD);
}

static const struct task *find_thread_of(const struct markers *markers, pid_t process)
{
	const struct task *leader = tasks_find(markers->tasks, process);

	if (leader && marked_of(markers, leader))
		return leader;
	MAP_FOR_EACH(&markers->tasks->by_tid, struct task, task) {
		if (marked_of(markers, task) && marked_of(markers, task)->process == process)
			return task;
	}
	return NULL;
}

static void hold_briefly(struct markers *markers, struct task *task, enum task_hold hold,
			 uint64_t patience_ns)
{
	task->held_until_ns = clock_ns(CLOCK_MONOTONIC) + patience_ns;
	task_set_hold(markers->tasks, task, hold);
}

static bool have_same_memory(pid_t a, pid_t b)
{
	return syscall(SYS_kcmp, a, b, KCMP_VM, 0, 0) == 0;
}

/* The process that TID shares its memory with, as after vfork, or 0. */
static pid_t host_of(pid_t tid)
{
	pid_t parent = proc_parent_of(tid);

	return have_same_memory(tid, parent) ? parent : 0;
}

static void meet_unreported_process(struct markers *markers, struct task *task)
{
	const struct task *parent = find_thread_of(markers, proc_parent_of(task->tid));
	struct trap_state trap = parent ? inherit_trap(marked_of(markers, parent), 0)
					: trap_state_new(task->tid, NULL);

	trap_read_mask(&trap, task->tid);
	if (parent && host_of(task->tid)) {
		share_memory(markers, task, parent, trap);
		marked_of(markers, task)->is_guest = true;
	} else {
		own_memory(markers, task, patches_recognize(&markers->catalog, task->tid), trap);
		marked_of(markers, task)->patches->awaits_scan = true;
	}
}

static void meet_seized_process(struct markers *markers, struct task *task)
{
	mark(markers, task, patches_new(), trap_state_new(task->tid, NULL));
	marked_of(markers, task)->patches->undone =
		task->role == ROLE_LAUNCHER || markers->tasks->letting_go;
	marked_of(markers, task)->patches->awaits_scan = true;
}

void marked_task_meet(struct markers *markers, struct task *task, bool is_interrupted)
{
	pid_t process = proc_process_of(task->tid);
	const struct task *sibling = find_thread_of(markers, process);
	bool forked = task->origin == ORIGIN_FORKED;

	if (sibling) {
		share_memory(markers, task, sibling,
			     trap_state_new(task->tid, &marked_of(markers, sibling)->trap));
		/* It has run unseen since the action was learnt, and may have changed it. */
		if (!forked && is_interrupted && marked_of(markers, task)->patches->awaits_scan)
			marked_of(markers, task)->trap.action->known = false;
	} else if (!forked) {
		meet_seized_process(markers, task);
	} else if (is_interrupted && !(markers->tasks->letting_go && markers->tasks->filtered)) {
		/* A tracer that lingers keeps no deadlines, and could hold it for ever. */
		hold_briefly(markers, task, HOLD_PARENT, PARENT_PATIENCE_NS);
		return;
	} else {
		meet_unreported_process(markers, task);
	}
	marked_of(markers, task)->process = process;
	marked_of(markers, task)->hold_is_due = !forked;
}

/* Attaching */

void marked_task_hold_for_scan(struct markers *markers, struct task *task, const struct stop *stop)
{
	struct marked_task *marked = marked_of(markers, task);

	/* Held with it, the signal would arrive after other threads' hits had reset its action. */
	if (stop_is_signal(stop, SIGTRAP))
		return;
	marked->hold_is_due = false;
	if (!markers->has_scanned && !marked->patches->undone) {
		marked->held_for_scan = true;
		hold_briefly(markers, task, HOLD_DELAY, SIBLING_PATIENCE_NS);
	}
}

static bool runs_without_us(pid_t tid)
{
	AUTO_BUFFER struct buffer status = {0};

	proc_read(tid, "status", &status);

	const char *state = proc_field(&status, "State");
	return state && *state != 'Z' && *state != 'X' && proc_tracer_of(tid) != getpid();
}

/* Returns a task that shares the memory and is not ours, or 0. */
static pid_t find_stranger(const struct markers *markers, const struct task *task)
{
	AUTO_FREE pid_t *threads = proc_list_threads(task->tid);

	for (const pid_t *tid = threads; *tid; tid++) {
		if (!tasks_find(markers->tasks, *tid) && runs_without_us(*tid))
			return *tid;
	}

	AUTO_FREE pid_t *processes = proc_list_processes();
	for (const pid_t *pid = processes; *pid; pid++) {
		if (*pid != threads[0] && !tasks_find(markers->tasks, *pid) &&
		    have_same_memory(task->tid, *pid))
			return *pid;
	}
	return host_of(task->tid);
}

void marked_task_scan_if_ready(struct markers *markers, struct task *task)
{
	struct patches *patches = marked_of(markers, task)->patches;

	if (!patches->awaits_scan || patches->undone || !markers->has_scanned ||
	    !marked_of(markers, task)->trap.action->known || task->state == TASK_EXITING)
		return;
	patches->awaits_scan = false;

	pid_t stranger = find_stranger(markers, task);
	if (!stranger) {
		patches_apply(patches, &markers->catalog, task->tid, EVERY_ADDRESS);
		return;
	}
	say("the markers of process %d are not traced: they would kill %d, which shares its memory",
	    task->tid, stranger);
	marked_task_unpatch(markers, task, NULL);
}

void markers_scan_attached(struct markers *markers)
{
	markers->has_scanned = true;
	MAP_FOR_EACH(&markers->tasks->by_tid, struct task, task) {
		if (!marked_of(markers, task))
			continue;
		marked_task_scan_if_ready(markers, task);
		if (marked_of(markers, task)->held_for_scan)
			task->held_until_ns = 1;
	}
}

/* execve */

void marked_task_exec(struct markers *markers, struct task *task)
{
	struct marked_task *marked = marked_of(markers, task);
	struct trap_state trap = marked->trap;

	trap_state_exec(&trap);
	trap.action->known &= marked_task_is_watched(marked);
	trap_read_mask(&trap, task->tid);
	patches_drop(marked->patches);
	free(marked);
	own_memory(markers, task, patches_new(), trap);
	patches_apply(marked_of(markers, task)->patches, &markers->catalog, task->tid,
		      EVERY_ADDRESS);

	/* It was followed only for the memory that it has now left. */
	if (task->role == ROLE_HIDDEN && !task->announced && !markers->tasks->filtered &&
	    !markers->tasks->options->kill_on_exit) {
		task->plan = PLAN_DETACH;
		task_set_awaited(markers->tasks, task, true);
	}
}
