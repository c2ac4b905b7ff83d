#include "tracer/late_filter.h"

#include "proc/maps.h"
#include "proc/threads.h"
#include "tracer/abilities.h"
#include "tracer/marker_calls.h"
#include "tracer/seccomp.h"

#include <sys/ptrace.h>

/* These take about as long as looking at the libraries and loading the filter. */
#define CALLS_THAT_PAY 256

void late_filter_put_off(struct tasks *tasks)
{
	tasks->late_filter_due = tasks->unselected_stops + CALLS_THAT_PAY;
}

static bool is_in_mapping(pid_t tid, remote_ptr address, const char *part_of_name)
{
	AUTO_BUFFER struct buffer name = {0};
	struct region region;

	return maps_find(tid, address, &region, &name) &&
	       strstr(buffer_string(&name), part_of_name);
}

/* The loader must have mapped every library, and a stack of the program's own may have no room. */
static bool is_good_place(const struct stop *stop)
{
	return !is_in_mapping(stop->tid, stop->instruction_pointer, "/ld-linux") &&
	       is_in_mapping(stop->tid, stop->stack_pointer, "[stack]");
}

static bool load(const struct tasks *tasks, const struct stop *stop)
{
	AUTO_BUFFER struct buffer program = {0};
	struct syscall_set stopping = marker_calls_with_selected(tasks->options);
	struct remote_caller caller;

	if (!seccomp_build(&stopping, SECCOMP_TO_TRACER, &program) ||
	    !remote_call_begin(&caller, stop))
		return false;

	bool loaded = seccomp_enter_remotely(&caller, &program, 0) == 0;
	remote_call_end(&caller);
	return loaded;
}

void late_filter_consider(struct tasks *tasks, struct task *task, const struct stop *stop)
{
	/* A call that has failed may be about to restart, and sigreturn's result is none. */
	if (tasks->unselected_stops < tasks->late_filter_due || stop->result < 0 ||
	    !task->call.syscall || task->call.syscall->classes & CLASS_SIGNAL ||
	    task->role != ROLE_SHOWN || task->plan != PLAN_STAY || task->hold != HOLD_NONE ||
	    tasks->by_tid.count > 1)
		return;
	late_filter_put_off(tasks);
	if (!is_good_place(stop))
		return;
	tasks->late_filter_due = 0;
	/* A filter of its own might kill it for the calls that we would make. */
	if (proc_status_number(task->tid, "Seccomp") != 0 || process_may_start_process(task->tid))
		return;

	/* First, so that it cannot go on with the filter and without us. */
	ptrace(PTRACE_SETOPTIONS, task->tid, NULL,
	       (long)tasks_ptrace_options(tasks->options, true));
	if (load(tasks, stop))
		tasks_note_filter(tasks, task);
	else
		ptrace(PTRACE_SETOPTIONS, task->tid, NULL,
		       (long)tasks_ptrace_options(tasks->options, false));
}
