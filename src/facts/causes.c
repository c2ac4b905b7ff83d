#include "facts/causes.h"

#include "base/clock.h"
#include "base/memory.h"
#include "facts/file_causes.h"
#include "generated/files.h"
#include "proc/descriptors.h"
#include "proc/threads.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/resource.h>

/* A program that fails all the time spends this long on checks, and then one part in so many. */
#define FREE_CHECKING_NS (100 * NS_PER_MS)
#define CHECKING_SHARE 20

struct live_inspector {
	struct inspector inspector;
	bool has_command;
	uint64_t started_ns, spent_ns;
};

static uint64_t limit_of(pid_t tid, int resource)
{
	struct rlimit limit;

	return prlimit(tid, resource, NULL, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

static uint64_t count_threads_of(long uid)
{
	AUTO_FREE pid_t *pids = proc_list_processes();
	uint64_t count = 0;

	for (const pid_t *pid = pids; *pid; pid++) {
		if (proc_status_number(*pid, "Uid") == uid)
			count += (uint64_t)labs(proc_status_number(*pid, "Threads"));
	}
	return count;
}

/* What it is for, if the call has reached *LIMIT. */
static const char *find_limit(pid_t tid, const struct call *call, uint64_t *limit)
{
	if (call->error == EMFILE && (*limit = limit_of(tid, RLIMIT_NOFILE)) != RLIM_INFINITY &&
	    proc_fd_status(tid, (int)*limit - 1, &(struct statx){0}))
		return "open files (ulimit -n)";
	if (call->error == EFBIG && (*limit = limit_of(tid, RLIMIT_FSIZE)) < INT32_MAX)
		return "bytes in a file (ulimit -f)";
	if (call->error == EAGAIN && call_has(call, CALL_FORKS) &&
	    (*limit = limit_of(tid, RLIMIT_NPROC)) != RLIM_INFINITY &&
	    count_threads_of(proc_status_number(tid, "Uid")) >= *limit)
		return "processes and threads of its user (ulimit -u)";
	if (call->error == ENOMEM && call_has(call, CALL_MAPS) &&
	    (*limit = limit_of(tid, RLIMIT_AS)) != RLIM_INFINITY &&
	    (uint64_t)labs(proc_status_number(tid, "VmSize")) * 1024 + call->args[1] > *limit)
		return "bytes of address space (ulimit -v)";
	return NULL;
}

static pid_t viewer_for(const struct inspector *inspector, pid_t tid)
{
	return CONTAINER_OF(inspector, const struct live_inspector, inspector)->has_command &&
			       proc_stat(tid, "root", &(struct stat){0}) < 0
		       ? PROC_SELF
		       : tid;
}

static enum file_intent intent_of(const struct event *exit)
{
	const struct call_effects *effects = exit->thread->effects;
	const struct call *call = exit->call;

	if (call_has(call, CALL_EXECS))
		return INTENT_RUN;
	if (call_has(call, CALL_CREATES) || call_takes(call, ARG_REMOVES))
		return INTENT_CHANGE_FOLDER;
	if (!call_has(call, CALL_OPENS))
		return INTENT_FIND;
	if (effects->flags & K_O_CREAT)
		return INTENT_CREATE;
	return (effects->flags & K_O_ACCMODE) == K_O_RDONLY ? INTENT_READ : INTENT_WRITE;
}

static bool may_have_file_cause(const struct event *exit)
{
	int error = exit->call->error;

	return error == EACCES || ((error == ENOENT || error == ENOTDIR || error == ENOEXEC) &&
				   (call_has(exit->call, CALL_EXECS) ||
				    call_is_creating(exit->call, exit->thread->effects)));
}

static void explain(struct inspector *inspector, const struct event *exit, struct buffer *cause)
{
	struct live_inspector *own = CONTAINER_OF(inspector, struct live_inspector, inspector);
	int error = exit->call->error;
	bool is_of_file = may_have_file_cause(exit);
	uint64_t limit;

	if (!is_of_file && error != EMFILE && error != EFBIG && error != ENOMEM &&
	    !(error == EAGAIN && call_has(exit->call, CALL_FORKS)))
		return;

	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	if (own->spent_ns > FREE_CHECKING_NS + (now_ns - own->started_ns) / CHECKING_SHARE)
		return;

	const char *limited = is_of_file ? NULL : find_limit(exit->tid, exit->call, &limit);
	if (limited)
		buffer_printf(cause, "the limit of %" PRIu64 " %s is reached", limit, limited);
	else if (is_of_file && effects_last_name(exit))
		file_cause_find(viewer_for(inspector, exit->tid), effects_last_name(exit),
				intent_of(exit), error, cause);
	own->spent_ns += clock_ns(CLOCK_MONOTONIC) - now_ns;
}

static bool is_missing(UNUSED const struct inspector *inspector, pid_t tid, const char *path)
{
	return file_is_missing(tid, path);
}

struct inspector *inspector_new(bool has_command)
{
	static struct live_inspector own;

	own = (struct live_inspector){
		{is_missing, explain}, has_command, clock_ns(CLOCK_MONOTONIC), 0};
	return &own.inspector;
}
