#include "tracer/attach.h"

#include "base/capabilities.h"
#include "base/clock.h"
#include "base/diagnostics.h"
#include "base/memory.h"
#include "proc/threads.h"

#include "base/alarm.h"
#include "proc/family.h"
#include "proc/syscall.h"
#include "tracer/foreign.h"
#include <errno.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_SCANS 1000
#define MAX_TRIES 50
#define SEIZE_PATIENCE_NS (50 * NS_PER_MS)
#define EXECVE_PATIENCE_NS (2 * NS_PER_SECOND)

static long yama_scope(void)
{
	return proc_kernel_setting("yama/ptrace_scope", 0);
}

/* The kernel gives the /proc files of a process that may not be dumped to root. */
static bool is_undumpable(pid_t pid)
{
	struct stat file;

	return proc_stat(pid, "status", &file) == 0 && file.st_uid != geteuid();
}

static const char *reason_for_refusal(pid_t pid)
{
	AUTO_BUFFER struct buffer status = {0};

	proc_read(pid, "status", &status);
	const char *state = proc_field(&status, "State");
	if (pid == getpid())
		return "that is the tracer itself";
	if (state && *state == 'Z' && proc_status_number(pid, "Threads") > 1)
		return "its main thread has exited; name one of its other threads";
	if (state && *state == 'Z')
		return "it has exited and is waiting for its parent to collect it";
	if (state && !proc_field(&status, "VmSize"))
		return "it is a kernel thread, and those cannot be traced";
	if (capability_is_effective(CAP_SYS_PTRACE))
		return "a security module or a seccomp profile forbids it";
	if (is_undumpable(pid))
		return "it is setuid or has made itself undumpable; run as root";
	return "its group or capabilities differ from yours, or a security policy forbids it; run "
	       "as root";
}

void attach_explain_failure(pid_t pid, int error)
{
	if (error == EAGAIN) {
		say("attach: ptrace(PTRACE_SEIZE, %d): it is stuck in execve; --hang shows where",
		    pid);
		return;
	}
	say_error(error, "attach: ptrace(PTRACE_SEIZE, %d)", pid);
	if (error != EPERM || !proc_is_usable())
		return;

	/* The first three are strace's hints. */
	pid_t tracer = proc_tracer_of(pid);
	if (tracer)
		say("Process %d is already being traced by pid %d", pid, tracer);
	else if (!capability_is_effective(CAP_SYS_PTRACE) &&
		 proc_status_number(pid, "Uid") != (long)getuid())
		say("process %d may be owned by a different user", pid);
	else if (yama_scope() >= (capability_is_effective(CAP_SYS_PTRACE) ? 3 : 1))
		say("sysctl kernel.yama.ptrace_scope = %ld may be restricting this attach",
		    yama_scope());
	else
		say("process %d cannot be traced: %s", pid, reason_for_refusal(pid));
	if (!tracer && geteuid() == 0 && !capability_is_effective(CAP_SYS_PTRACE))
		say("root lacks CAP_SYS_PTRACE here; start the container with "
		    "--cap-add=SYS_PTRACE");
}

struct seizure {
	pid_t tid;
	long options;
	volatile int error;
};

static void request_seizure(void *context)
{
	struct seizure *seizure = context;

	seizure->error = ptrace(PTRACE_SEIZE, seizure->tid, NULL, seizure->options) < 0 ? errno : 0;
}

/*
 * Returns 0 or an errno value. PTRACE_SEIZE waits for an execve in the process, and that waits for
 * us to see off the threads that we have seized already, or for its file: then it is EAGAIN.
 */
static int seize(const struct tasks *tasks, pid_t tid)
{
	struct seizure seizure = {tid, (long)tasks_ptrace_options(tasks->options, false), 0};

	/* Twice, because we may only have been preempted. */
	for (int tries = 0; tries < 2; tries++) {
		if (alarm_limit_call(request_seizure, &seizure, SEIZE_PATIENCE_NS))
			return seizure.error;
		if (proc_tracer_of(tid) == getpid())
			return 0;
	}
	return EAGAIN;
}

static struct task *add_seized(struct tasks *tasks, pid_t tid, enum thread_origin origin)
{
	bool shown = origin == ORIGIN_NAMED || tasks->options->follow_forks;
	struct task *task = tasks_add(tasks, tid, shown ? ROLE_SHOWN : ROLE_HIDDEN, origin);

	task_interrupt(task);
	return task;
}

/* Returns false if its execve ended while we waited, which has made it the leader. */
static bool add_sibling(struct tasks *tasks, pid_t leader_tid, pid_t tid)
{
	struct task *leader = tasks_find(tasks, leader_tid);

	if (leader && leader->state == TASK_EXITING && !proc_has_thread(tid)) {
		task_set_state(tasks, leader, TASK_BETWEEN_CALLS);
		task_interrupt(leader);
		return false;
	}
	task_announce(tasks, add_seized(tasks, tid, ORIGIN_SIBLING), 1);
	return true;
}

struct scan {
	size_t seized;
	bool missed_one; /* It ended before we could seize it, and may have made another. */
	bool met_execve;
};

static void seize_listed_siblings(struct tasks *tasks, pid_t pid, struct scan *scan)
{
	AUTO_FREE pid_t *threads = proc_list_threads(pid);

	scan->missed_one = false;
	for (const pid_t *tid = threads; *tid && !scan->met_execve; tid++) {
		if (tasks_find(tasks, *tid))
			continue;

		int error = seize(tasks, *tid);
		if (!error)
			scan->seized += add_sibling(tasks, threads[0], *tid);
		else if (error == EAGAIN)
			scan->met_execve = true;
		/* Not the leader, which lingers, nor one that came to us through its maker. */
		else if (tid != threads && !proc_tracer_of(*tid))
			scan->missed_one = true;
	}
}

static struct scan seize_siblings(struct tasks *tasks, pid_t pid)
{
	struct scan scan = {.missed_one = true};

	for (int scans = 0; scan.missed_one && !scan.met_execve && scans < MAX_SCANS; scans++)
		seize_listed_siblings(tasks, pid, &scan);
	return scan;
}

static bool attach_process(struct tasks *tasks, pid_t pid, bool may_be_gone)
{
	uint64_t give_up_ns = clock_ns(CLOCK_MONOTONIC) + EXECVE_PATIENCE_NS;

	if (foreign_refuse_process(pid))
		return false;

	int error = seize(tasks, pid);

	/* During another thread's execve, the pid names a dead leader that is not yet replaced. */
	for (int tries = 1; (error == EPERM || error == EAGAIN) && tries < MAX_TRIES &&
			    clock_ns(CLOCK_MONOTONIC) < give_up_ns;
	     tries++)
		error = seize(tasks, pid);
	if (error) {
		if (!may_be_gone || proc_syscall_read(pid, &(struct proc_syscall){0}))
			attach_explain_failure(pid, error);
		return false;
	}

	struct task *task = add_seized(tasks, pid, ORIGIN_NAMED);
	size_t siblings = tasks->options->follow_forks ? seize_siblings(tasks, pid).seized : 0;
	task_announce(tasks, task, (uint32_t)siblings + 1);
	tasks->saw_unfollowed |= !siblings && proc_status_number(pid, "Threads") > 1;
	return true;
}

/* Once a process is seized, the kernel gives us its new children. Returns how many were not. */
static size_t seize_descendants(struct tasks *tasks, pid_t ancestor)
{
	AUTO_FREE pid_t *pids = proc_list_descendants(ancestor);
	size_t count = 0;

	for (const pid_t *pid = pids; *pid; pid++) {
		/* With markers, our parent is utrace too. */
		bool is_ours = tasks->options->follows_all && *pid == getppid();
		bool was_tried = map_get(&tasks->tried_descendants, (uint64_t)*pid);

		if (was_tried && tasks_find(tasks, *pid))
			count += seize_siblings(tasks, *pid).seized;
		if (was_tried || is_ours || tasks_find(tasks, *pid) ||
		    proc_tracer_of(*pid) == getpid())
			continue;
		map_put(&tasks->tried_descendants, (uint64_t)*pid, tasks);
		count += attach_process(tasks, *pid, true);
	}
	return count;
}

void attach_to(struct tasks *tasks, pid_t pid)
{
	if (!map_get(&tasks->tried_descendants, (uint64_t)pid) &&
	    attach_process(tasks, pid, false) && tasks->options->takes_descendants)
		seize_descendants(tasks, pid);
}

size_t attach_latecomers(struct tasks *tasks)
{
	size_t count = 0;

	for (size_t i = 0; i < tasks->options->pid_count; i++) {
		if (!tasks_find(tasks, tasks->options->pids[i]))
			continue;

		struct scan scan = seize_siblings(tasks, tasks->options->pids[i]);
		count += scan.seized + scan.met_execve;
		if (tasks->options->takes_descendants)
			count += seize_descendants(tasks, tasks->options->pids[i]);
	}
	return count;
}
