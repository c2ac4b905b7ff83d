#include "tracer/hidden.h"

#include "arch/registers.h"
#include "base/capabilities.h"
#include "proc/memory.h"
#include "proc/threads.h"

#include <sched.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <unistd.h>

/* CLONE_UNTRACED */

static void write_clone_flags(pid_t tid, const struct masked_clone *clone, uint64_t flags)
{
	if (clone->address)
		remote_write(tid, clone->address, &flags, sizeof flags);
	else
		arch_change_argument(tid, clone->abi, 0, flags);
}

static void restore_clone_flags(pid_t tid, const struct masked_clone *clone)
{
	if (clone->address || !arch_loses_first_argument())
		write_clone_flags(tid, clone, clone->flags);
}

static void mask_untraced(struct tasks *tasks, struct task *task, remote_ptr address,
			  uint64_t flags)
{
	if (!(flags & CLONE_UNTRACED))
		return;
	task->masked_clone = (struct masked_clone){true, task->call.abi, address, flags};
	tasks->masked_clone_count++;
	tasks->any_untraced_clone = true;
	write_clone_flags(task->tid, &task->masked_clone, flags & ~(uint64_t)CLONE_UNTRACED);
}

static void enter_clone3(struct tasks *tasks, struct task *task)
{
	uint64_t flags;

	if (remote_read(task->tid, task->call.args[0], &flags, sizeof flags) == sizeof flags)
		mask_untraced(tasks, task, task->call.args[0], flags);
}

void hidden_note_call_end(struct tasks *tasks, struct task *task)
{
	/* A new task holds a copy that was never counted. */
	if (!task->masked_clone.active || task->state == TASK_NEW)
		return;
	restore_clone_flags(task->tid, &task->masked_clone);
	task->masked_clone.active = false;
	tasks->masked_clone_count--;
}

void hidden_inherit(struct task *child, const struct task *parent)
{
	if (parent && child->state == TASK_NEW)
		child->masked_clone = parent->masked_clone;
}

void hidden_note_first_stop(struct task *child)
{
	struct masked_clone *clone = &child->masked_clone;

	/* Shared memory was restored through the parent, which may have reused it since. */
	if (clone->active && !(clone->address && (clone->flags & CLONE_VM)))
		restore_clone_flags(child->tid, clone);
	clone->active = false;
}

/* ptrace */

/* The task that CALLER knows as TID. */
static struct task *find_as_seen_by(const struct tasks *tasks, const struct task *caller, pid_t tid)
{
	if (proc_same_namespace(caller->tid, PROC_SELF, "ns/pid"))
		return tasks_find(tasks, tid);
	MAP_FOR_EACH(&tasks->by_tid, struct task, task) {
		if (proc_own_id(task->tid, "NSpid") == tid &&
		    proc_same_namespace(caller->tid, task->tid, "ns/pid"))
			return task;
	}
	return NULL;
}

/* Or any process could make us load a filter into a privileged one, and let go of it. */
static bool is_out_of_reach(pid_t caller, pid_t target)
{
	AUTO_BUFFER struct buffer status = {0};
	struct stat owner;

	/* It is root's if the process is setuid or undumpable. */
	if (proc_stat(target, "mem", &owner) < 0 ||
	    owner.st_uid == proc_status_number(caller, "Uid") ||
	    !proc_same_namespace(target, PROC_SELF, "ns/user"))
		return false;
	proc_read(caller, "status", &status);
	return !proc_mask_has(&status, "CapEff", CAP_SYS_PTRACE) ||
	       !proc_same_namespace(caller, PROC_SELF, "ns/user");
}

static void enter_ptrace(struct tasks *tasks, struct task *caller)
{
	uint64_t request = caller->call.args[0];
	struct task *target = caller;

	if (request == PTRACE_ATTACH || request == PTRACE_SEIZE) {
		target = find_as_seen_by(tasks, caller, (pid_t)caller->call.args[1]);
		/* That always fails. strace tries it, and we must still see what it does next. */
		if (target == caller || (target && is_out_of_reach(caller->tid, target->tid)))
			return;
	} else if (request != PTRACE_TRACEME) {
		return;
	}

	/* A task that is shown has a tracer under strace too. */
	if (!target || target->role != ROLE_HIDDEN || target->announced ||
	    target->cannot_hand_over || target->state == TASK_EXITING)
		return;
	target->plan = PLAN_HAND_OVER;
	if (target != caller) {
		caller->held_for = target->tid;
		task_set_hold(tasks, caller, HOLD_HANDOVER);
		task_interrupt(target);
	}
}

void hidden_note_entry(struct tasks *tasks, struct task *task)
{
	const struct call *call = &task->call;

	if (call_has(call, CALL_FORKS) && call_takes(call, ARG_CLONE_FLAGS))
		mask_untraced(tasks, task, 0, call->args[0]);
	else if (call_has(call, CALL_CLONE_ARGS))
		enter_clone3(tasks, task);
	else if (call_is(call, "ptrace"))
		enter_ptrace(tasks, task);
}
