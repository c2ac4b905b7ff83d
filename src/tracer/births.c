#include "tracer/births.h"

#include "proc/threads.h"
#include "tracer/hidden.h"

#include "abi/names.h"
#include "tracer/call_reading.h"
#include <errno.h>
#include <sys/wait.h>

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
	hidden_inherit(child, parent);
	return child;
}

static const struct task *find_kin(const struct tasks *tasks, pid_t tid)
{
	pid_t process = proc_process_of(tid);

	return tasks_find(tasks, process != tid ? process : proc_parent_of(tid));
}

struct task *task_add_unreported(struct tasks *tasks, pid_t tid)
{
	const struct task *kin = NULL;

	if (tasks->any_untraced_clone || tasks->options->tells_lives)
		kin = find_kin(tasks, tid);

	struct task *child = add_child(tasks, tid, kin && kin->role == ROLE_HIDDEN ? kin : NULL);
	child->parent = kin ? kin->tid : 0;
	if (tasks->masked_clone_count)
		task_set_hold(tasks, child, HOLD_ORIGIN);
	TELL_OBSERVERS(tasks, birth, child, NULL);
	return child;
}

static bool is_our_tracee(pid_t tid)
{
	siginfo_t ignored;

	return waitid(P_PID, (id_t)tid, &ignored, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
}

struct task *task_add_reported(struct tasks *tasks, struct task *parent, pid_t tid)
{
	struct task *child = tasks_find(tasks, tid);

	if (child) {
		hidden_inherit(child, parent);
		if (child->hold == HOLD_ORIGIN) {
			child->role = role_of_child(tasks, parent);
			task_set_awaited(tasks, child, child->role == ROLE_SHOWN);
		}
	} else if (is_our_tracee(tid)) { /* It may have run to its end already. */
		child = add_child(tasks, tid, parent);
		child->parent = parent->tid;
		/* Or the parent runs ahead: into its next line, or to close what the child has. */
		if (!parent->call_shown || tasks->options->tells_lives)
			task_announce(tasks, child, 1);
	}
	hidden_note_call_end(tasks, parent);
	if (!child)
		return NULL;
	TELL_OBSERVERS(tasks, birth, child, parent);
	return child->hold == HOLD_PARENT ? child : NULL;
}

static bool is_in_interrupted_call(pid_t tid)
{
	struct registers registers;
	struct call call;

	return arch_get_call_registers(tid, &registers) &&
	       call_of_stopped(tid, &registers, &call) && call.result < 0 &&
	       call.result >= -ERRNO_MAX &&
	       (call.result == -EINTR || errno_means_restart((int)-call.result));
}

void task_start(struct tasks *tasks, struct task *task)
{
	task_set_state(tasks, task, TASK_BETWEEN_CALLS);
	task->was_attached_in_call = task->origin != ORIGIN_FORKED && task->role == ROLE_SHOWN &&
				     is_in_interrupted_call(task->tid);
	hidden_note_first_stop(task);
	task_announce(tasks, task, 1);
}
