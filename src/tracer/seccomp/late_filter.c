#include "tracer/seccomp/late_filter.h"

#include "proc/maps.h"
#include "proc/threads.h"
#include "tracer/seccomp/imports.h"
#include "tracer/seccomp/program.h"

#include <sys/ptrace.h>

/* These take about as long as looking at the libraries and loading the filter. */
#define CALLS_THAT_PAY 256

void late_filter_put_off(struct filter_observer *filter)
{
	filter->late_due = filter->observer.tasks->unselected_stops + CALLS_THAT_PAY;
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

static bool load(const struct syscall_set *stopping, const struct stop *stop)
{
	AUTO_BUFFER struct buffer program = {0};

	struct remote_caller caller;

	if (!seccomp_build(stopping, SECCOMP_TO_TRACER, &program) ||
	    !remote_call_begin(&caller, stop))
		return false;

	bool loaded = seccomp_enter_remotely(&caller, &program, 0) == 0;
	remote_call_end(&caller);
	return loaded;
}

void late_filter_consider(struct filter_observer *filter, struct task *task,
			  const struct stop *stop)
{
	struct tasks *tasks = filter->observer.tasks;

	/* More threads are likely to follow, and those that exist already stay untraced. */
	if (stop->result > 0 && call_has(&task->call, CALL_FORKS))
		late_filter_put_off(filter);
	/* A call that has failed may be about to restart, and sigreturn's result is none. */
	if (tasks->unselected_stops < filter->late_due || stop->result < 0 || !task->call.syscall ||
	    task->call.syscall->classes & CLASS_SIGNAL || task->role != ROLE_SHOWN ||
	    task->plan != PLAN_STAY || task->hold != HOLD_NONE || tasks->by_tid.count > 1)
		return;
	late_filter_put_off(filter);
	if (!is_good_place(stop))
		return;
	filter->late_due = 0;
	/* A filter of its own might kill it for the calls that we would make. */
	if (proc_status_number(task->tid, "Seccomp") != 0 || process_may_start_process(task->tid))
		return;

	/* First, so that it cannot go on with the filter and without us. */
	ptrace(PTRACE_SETOPTIONS, task->tid, NULL,
	       (long)tasks_ptrace_options(tasks->options, true));
	if (load(&filter->stopping, stop))
		tasks_note_filter(tasks, task);
	else
		ptrace(PTRACE_SETOPTIONS, task->tid, NULL,
		       (long)tasks_ptrace_options(tasks->options, false));
}
