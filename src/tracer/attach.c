#include "tracer/attach.h"

#include "base/diagnostics.h"
#include "base/files.h"
#include "base/memory.h"
#include "tracer/proc.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_SCANS 1000

static bool may_trace_anyone(void)
{
	AUTO_BUFFER struct buffer status = {0};

	read_proc_file(getpid(), "status", &status);
	const char *capabilities = proc_field(&status, "CapEff");
	return capabilities && (strtoull(capabilities, NULL, 16) >> CAP_SYS_PTRACE & 1);
}

static long yama_scope(void)
{
	AUTO_BUFFER struct buffer setting = {0};

	read_file("/proc/sys/kernel/yama/ptrace_scope", &setting);
	return strtol(buffer_string(&setting), NULL, 10);
}

/* The kernel gives the /proc files of a process that may not be dumped to root. */
static bool is_undumpable(pid_t pid)
{
	char path[32];
	struct stat file;

	snprintf(path, sizeof path, "/proc/%d/status", pid);
	return stat(path, &file) == 0 && file.st_uid != geteuid();
}

static const char *reason_for_refusal(pid_t pid)
{
	AUTO_BUFFER struct buffer status = {0};

	read_proc_file(pid, "status", &status);
	const char *state = proc_field(&status, "State");
	if (pid == getpid())
		return "that is the tracer itself";
	if (state && *state == 'Z')
		return "it has exited and is waiting for its parent to collect it";
	if (state && !proc_field(&status, "VmSize"))
		return "it is a kernel thread, and those cannot be traced";
	if (yama_scope() >= 3)
		return "kernel.yama.ptrace_scope is 3, which forbids tracing until the next boot";
	if (may_trace_anyone())
		return "a security module or a seccomp profile forbids it";
	if (geteuid() == 0)
		return "root lacks CAP_SYS_PTRACE here; start the container with "
		       "--cap-add=SYS_PTRACE";
	if (proc_status_number(pid, "Uid") != (long)getuid())
		return "it belongs to another user; run as that user or as root";
	if (is_undumpable(pid))
		return "it is setuid or has made itself undumpable; run as root";
	if (yama_scope() > 0)
		return "kernel.yama.ptrace_scope allows only root to attach; run as root, or set "
		       "it to 0";
	return "its group or capabilities differ from yours, or a security policy forbids it; run "
	       "as root";
}

void attach_explain_failure(pid_t pid, int error)
{
	long tracer = error == EPERM ? proc_status_number(pid, "TracerPid") : 0;

	if (error != EPERM || tracer > 0)
		say_error(error, "attach: ptrace(PTRACE_SEIZE, %d)", pid);
	else
		say("attach: ptrace(PTRACE_SEIZE, %d): %s: %s", pid, strerror(error),
		    reason_for_refusal(pid));
	if (tracer > 0)
		say("Process %d is already being traced by pid %ld", pid, tracer);
}

/* Returns NULL with errno set if it cannot. */
static struct task *seize(struct tasks *tasks, pid_t tid, enum thread_origin origin)
{
	if (ptrace(PTRACE_SEIZE, tid, NULL, (long)tasks_ptrace_options(tasks->options, false)) < 0)
		return NULL;

	bool shown = origin == ORIGIN_NAMED || tasks->options->follow_forks;
	struct task *task = tasks_add(tasks, tid, shown ? ROLE_SHOWN : ROLE_HIDDEN, origin);
	task_interrupt(task);
	return task;
}

/* Returns false if a thread has ended before we could seize it: it may have made another. */
static bool seize_listed_siblings(struct tasks *tasks, pid_t pid, size_t *count)
{
	AUTO_FREE pid_t *threads = proc_list_threads(pid);
	bool complete = true;

	for (const pid_t *tid = threads; *tid; tid++) {
		if (tasks_find(tasks, *tid))
			continue;

		struct task *task = seize(tasks, *tid, ORIGIN_SIBLING);
		if (task) {
			task_announce(tasks, task, 1);
			++*count;
		} else if (tid != threads && proc_status_number(*tid, "TracerPid") <= 0) {
			/* Not the leader, which lingers, nor one that came to us through its maker.
			 */
			complete = false;
		}
	}
	return complete;
}

static size_t seize_siblings(struct tasks *tasks, pid_t pid)
{
	size_t count = 0;

	for (int scans = 1; !seize_listed_siblings(tasks, pid, &count) && scans < MAX_SCANS;)
		scans++;
	return count;
}

void attach_to(struct tasks *tasks, pid_t pid)
{
	struct task *task = seize(tasks, pid, ORIGIN_NAMED);

	if (!task) {
		attach_explain_failure(pid, errno);
		return;
	}

	size_t siblings = tasks->options->follow_forks ? seize_siblings(tasks, pid) : 0;
	task_announce(tasks, task, (uint32_t)siblings + 1);
	tasks->saw_unfollowed |= !siblings && proc_status_number(pid, "Threads") > 1;
}

size_t attach_latecomers(struct tasks *tasks)
{
	size_t count = 0;

	for (size_t i = 0; i < tasks->options->pid_count; i++) {
		if (tasks_find(tasks, tasks->options->pids[i]))
			count += seize_siblings(tasks, tasks->options->pids[i]);
	}
	return count;
}
