#include "facts/pids.h"

#include "base/files.h"
#include "base/memory.h"
#include "proc/threads.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Linux 6.11. */
#define NS_GET_PID_FROM_PIDNS _IOR(0xb7, 0x6, int)
#define CLONE_NEWTIME_FLAG 0x80

/* Our id for what TID itself calls ID, or 0 if it does not. */
static pid_t ours_if_own_is(pid_t tid, const char *key, pid_t id)
{
	return proc_own_id(tid, key) == id ? proc_our_id(tid, key) : 0;
}

static pid_t search_processes(pid_t viewer, const char *key, pid_t id)
{
	pid_t found = ours_if_own_is(viewer, key, id);
	AUTO_FREE pid_t *processes = found ? NULL : proc_list_processes();

	for (const pid_t *pid = processes; !found && *pid; pid++) {
		if (!proc_same_namespace(viewer, *pid, "ns/pid"))
			continue;

		AUTO_FREE pid_t *threads = proc_list_threads(*pid);
		for (const pid_t *tid = threads; *tid && !found; tid++)
			found = ours_if_own_is(*tid, key, id);
	}
	return found;
}

/* For a viewer in another namespace. 0 if there is no such id. */
static pid_t translate(pid_t viewer, const char *key, pid_t id)
{
	AUTO_CLOSE int namespace = proc_open(viewer, "ns/pid", O_RDONLY);
	int ours = ioctl(namespace, NS_GET_PID_FROM_PIDNS, id);

	if (ours > 0 && proc_our_id(ours, key) == ours)
		return ours;
	/* A group or a session outlives the process whose number it has. */
	return ours < 0 && errno == ESRCH && strcmp(key, "NSpid") == 0
		       ? 0
		       : search_processes(viewer, key, id);
}

pid_t pid_as_we_see_it(pid_t viewer, pid_t pid)
{
	if (!pid)
		return viewer;
	return proc_same_namespace(viewer, PROC_SELF, "ns/pid") ? pid
								: translate(viewer, "NSpid", pid);
}

bool pid_name(pid_t viewer, pid_t pid, struct buffer *value)
{
	if (proc_read(pid_as_we_see_it(viewer, pid), "comm", value) < 0)
		return false;
	value->length = strcspn(buffer_string(value), "\n");
	return value->length;
}

bool pid_in_our_namespace(pid_t viewer, const char *key, pid_t id, struct buffer *value)
{
	pid_t ours =
		proc_same_namespace(viewer, PROC_SELF, "ns/pid") ? 0 : translate(viewer, key, id);

	value->length = 0;
	buffer_add_signed(value, ours);
	return ours > 0;
}

bool pid_namespace_inode(pid_t viewer, pid_t pid, uint32_t clone_flag, struct buffer *value)
{
	static const struct {
		uint32_t flag;
		const char *name;
	} kinds[] = {{CLONE_NEWCGROUP, "cgroup"}, {CLONE_NEWIPC, "ipc"},
		     {CLONE_NEWNS, "mnt"},        {CLONE_NEWNET, "net"},
		     {CLONE_NEWPID, "pid"},       {CLONE_NEWTIME_FLAG, "time"},
		     {CLONE_NEWUSER, "user"},     {CLONE_NEWUTS, "uts"}};
	char name[16];
	struct stat file;

	for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++) {
		if (kinds[i].flag != clone_flag)
			continue;
		snprintf(name, sizeof name, "ns/%s", kinds[i].name);
		if (proc_stat(pid_as_we_see_it(viewer, pid), name, &file) < 0)
			return false;
		value->length = 0;
		buffer_add(value, &(uint64_t){file.st_ino}, sizeof(uint64_t));
		return true;
	}
	return false;
}
