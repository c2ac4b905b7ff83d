#include "tracer/seccomp/filter.h"

#include "base/diagnostics.h"
#include "base/memory.h"
#include "proc/threads.h"
#include "symbols/locate.h"
#include "tracer/seccomp/handover.h"
#include "tracer/seccomp/late_filter.h"
#include "tracer/seccomp/program.h"
#include "tracer/seccomp/strict_mode.h"
#include "tracer/tamper.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

struct filtered_task {

	bool loaded_own_filter;
	enum strict_mode strict_mode;
};

static struct filter_observer *filter_of(struct observer *observer)
{
	return CONTAINER_OF(observer, struct filter_observer, observer);
}

static struct filtered_task *filtered(const struct observer *observer, struct task *task)
{
	if (!task->slots[observer->slot])
		task->slots[observer->slot] = xcalloc(1, sizeof(struct filtered_task));
	return task->slots[observer->slot];
}

static void warn(struct filter_observer *filter, pid_t tid, const char *what)
{
	if (!filter->has_warned)
		say("process %d %s under the seccomp filter; run with --no-seccomp-bpf", tid, what);
	filter->has_warned = true;
}

/* The program's own filters */

static void note_own_filter(struct observer *observer, struct task *task)
{
	filter_of(observer)->any_own_filter = true;
	task->has_own_filter = filtered(observer, task)->loaded_own_filter = true;
}

static void note_filter_of_all_threads(struct observer *observer, const struct task *task)
{
	AUTO_FREE pid_t *threads = proc_list_threads(task->tid);

	for (const pid_t *tid = threads; *tid; tid++) {
		struct task *sibling = tasks_find(observer->tasks, *tid);

		if (!sibling || sibling == task)
			continue;
		note_own_filter(observer, sibling);
		if (sibling->role == ROLE_SHOWN && sibling->state == TASK_BETWEEN_CALLS &&
		    !task_sees_every_call(observer->tasks, sibling))
			task_interrupt(sibling);
	}
}

static void watch_for_request(struct observer *observer, struct task *task)
{
	struct filtered_task *own = filtered(observer, task);
	const uint64_t *args = task->call.args;
	uint32_t operation = (uint32_t)args[0];
	bool by_seccomp = call_is(&task->call, "seccomp");
	bool by_prctl = call_is(&task->call, "prctl") && operation == PR_SET_SECCOMP;

	/* Libraries probe for seccomp with arguments that must fail. */
	if ((by_prctl && args[1] == SECCOMP_MODE_STRICT) ||
	    (by_seccomp && operation == SECCOMP_SET_MODE_STRICT && !(uint32_t)args[1] &&
	     !args[2])) {
		/* Under any other filter, it fails untraced too. */
		if (!task->has_own_filter && prctl(PR_GET_SECCOMP) == 0)
			own->strict_mode = STRICT_ASKED_FOR;
	} else if (args[2] && (by_prctl || (by_seccomp && operation == SECCOMP_SET_MODE_FILTER))) {
		note_own_filter(observer, task);
		if (by_seccomp && args[1] & SECCOMP_FILTER_FLAG_TSYNC)
			note_filter_of_all_threads(observer, task);
	}
}

/* The hooks */

static void on_birth(struct observer *observer, struct task *child, struct task *parent)
{
	child->has_own_filter =
		filtered(observer, child)->loaded_own_filter ||
		(parent ? parent->has_own_filter : filter_of(observer)->any_own_filter);
}

static bool on_stop(struct observer *observer, struct task *task, struct stop *stop)
{
	struct filtered_task *own = filtered(observer, task);

	if (own->strict_mode)
		strict_mode_correct_stop(&own->strict_mode, stop);
	return false;
}

static void enter_call(struct observer *observer, struct task *task, const struct stop *stop)
{
	struct filtered_task *own = filtered(observer, task);

	if (observer->tasks->filtered && task->role != ROLE_LAUNCHER && !tamper_skips_call(task)) {
		if (own->strict_mode)
			strict_mode_check_entry(&own->strict_mode, task);
		else
			watch_for_request(observer, task);
	}
	if (own->strict_mode)
		task_set_state(observer->tasks, task, TASK_IN_CALL);
	if (stop->kind == STOP_CALL_FILTERED && stop->entry.filter_data != SECCOMP_OUR_DATA)
		seccomp_fail_untraced(task->tid);
}

static void leave_call(struct filter_observer *filter, struct task *task, const struct stop *stop)
{
	/* Whether the filter is in place is known only from the launcher's own attempt. */
	if (task->role == ROLE_LAUNCHER && call_is(&task->call, "seccomp") && stop->result >= 0)
		tasks_note_filter(filter->observer.tasks, task);
	if (filter->late_due)
		late_filter_consider(filter, task, stop);
}

static void hand_over(struct filter_observer *filter, struct task *task, const struct stop *stop)
{
	struct observer *observer = &filter->observer;
	/* A filter of the task's own might kill it for the calls that we would make. */
	int error = task->has_own_filter
			    ? -EPERM
			    : handover_try(observer->tasks, &filter->stopping, task, stop);

	task->plan = error ? PLAN_STAY : PLAN_DETACH;
	task->cannot_hand_over = error;
	if (error && error != -ESRCH)
		warn(filter, task->tid, "cannot be debugged");
}

static void on_resume(struct observer *observer, struct task *task, const struct stop *stop)
{
	const struct filtered_task *own = filtered(observer, task);

	if (stop && stop_is_entry(stop))
		enter_call(observer, task, stop);
	else if (stop && stop->kind == STOP_CALL_EXIT)
		leave_call(filter_of(observer), task, stop);
	if (task->plan == PLAN_HAND_OVER && observer->tasks->filtered && stop &&
	    handover_is_possible_at(task, stop))
		hand_over(filter_of(observer), task, stop);
	task->resumption.sees_every_call |=
		own->strict_mode || (task->has_own_filter && task->role != ROLE_HIDDEN);
}

static void on_exec(struct observer *observer, struct task *task, UNUSED pid_t former_tid)
{
	struct filter_observer *filter = filter_of(observer);
	AUTO_BUFFER struct buffer path = {0};

	/* A shown task gains no privilege under strace either. */
	if (observer->tasks->filtered && task->role == ROLE_HIDDEN && !filter->has_warned &&
	    observer->tasks->publisher->sink &&
	    locate_grants_privileges(proc_path(&path, task->tid, "exe")))
		warn(filter, task->tid, "cannot gain the privileges of its program");
}

static void on_end(struct observer *observer, struct task *task, bool is_gone)
{
	if (is_gone)
		free(task->slots[observer->slot]);
}

void filter_observer_add(struct filter_observer *filter, struct tasks *tasks,
			 const struct syscall_set *stopping, bool is_late)
{
	*filter = (struct filter_observer){
		.observer = {.birth = on_birth,
			     .stop = on_stop,
			     .resume = on_resume,
			     .exec = on_exec,
			     .end = on_end},
		.stopping = *stopping,
	};
	tasks_add_observer(tasks, &filter->observer);
	if (is_late)
		late_filter_put_off(filter);
}
