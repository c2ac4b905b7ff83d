/* Waits for a process to end, or to leave its parent's memory. */
#include "facts/pids.h"
#include "proc/descriptors.h"
#include "proc/threads.h"
#include "waits/search.h"

#include <linux/kcmp.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define ID_IS_PIDFD 3

/* The waiter's own id for the process group, or 0 for any. */
static void add_children(struct search *search, struct resource *resource, pid_t group)
{
	bool is_forking = call_has(search->call, CALL_FORKS);

	MAP_FOR_EACH(census_processes(search->census), struct census_process, child) {
		if (child->is.parent != search->waiter->process ||
		    (group && proc_own_id(child->is.pid, "NSpgid") != group))
			continue;
		if (is_forking ? syscall(SYS_kcmp, search->waiter->tid, child->viewer, KCMP_VM, 0,
					 0) <= 0 &&
					 !child->is.is_zombie
			       : !child->is.is_zombie || call_has(search->call, CALL_REAPS))
			resource_add_holder(search, resource, child->is.pid);
	}
}

bool find_pidfd_wait(struct search *search, int fd)
{
	AUTO_BUFFER struct buffer info = {0};
	const char *pid =
		proc_fd_info(search->waiter->tid, fd, &info) ? proc_field(&info, "Pid") : NULL;

	if (pid)
		resource_add_holder(search, search_add(search, RESOURCE_CHILD, fd, NULL, NULL),
				    (pid_t)strtol(pid, NULL, 10));
	return pid;
}

/* As wait4 takes it. */
static pid_t wanted_id(const struct call *call)
{
	if (!call_is(call, "waitid"))
		return (pid_t)call->args[0];
	return call->args[0] == P_PID    ? (pid_t)call->args[1]
	       : call->args[0] == P_PGID ? (pid_t)-call->args[1]
					 : -1;
}

static void find_reaped(struct search *search)
{
	const struct call *call = search->call;
	pid_t tid = search->waiter->tid, id = wanted_id(call);

	if (call_is(call, "waitid") && call->args[0] == ID_IS_PIDFD) {
		find_pidfd_wait(search, (int)call->args[1]);
		return;
	}

	struct resource *resource = search_add(search, RESOURCE_CHILD, -1, NULL, NULL);

	if (id > 0)
		resource_add_holder(search, resource, proc_process_of(pid_as_we_see_it(tid, id)));
	else
		add_children(search, resource,
			     id == -1 ? 0
			     : id     ? (pid_t) - (uint32_t)id
				      : proc_own_id(tid, "NSpgid"));
	/* A debugger waits for its tracees too, and for their signals. */
	if (call->args[call_is(call, "waitid") ? 3 : 2] & __WALL)
		resource->escapes |= ESCAPE_ANYONE;
	if (!resource->holder_count)
		resource->escapes |= ESCAPE_UNSEEN_HOLDER;
}

void find_children(struct search *search)
{
	if (call_has(search->call, CALL_REAPS)) {
		find_reaped(search);
		return;
	}

	/* A shell's "wait" and many a master process sleep until SIGCHLD, or any other signal. */
	bool is_suspended = call_has(search->call, CALL_SUSPENDS);
	struct resource children = {
		.kind = RESOURCE_CHILD, .fd = -1, .escapes = is_suspended ? ESCAPE_SIGNAL : 0};

	if (is_suspended ? search_catches(search, SIGCHLD) : search->waiter->state == 'D')
		add_children(search, &children, 0);
	if (children.holder_count)
		resources_add(search->found, &children);
	free(children.holders);
}
