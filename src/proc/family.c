#include "proc/family.h"

#include "base/memory.h"
#include "proc/threads.h"

#include <stdio.h>
#include <unistd.h>

#define KERNEL_THREAD_FLAG 0x200000

/* Numbers of fields, as in proc(5). */
enum {
	STAT_PARENT = 4,
	STAT_GROUP,
	STAT_SESSION,
	STAT_FLAGS = 9,
	STAT_THREADS = 20,
};

bool proc_read_relative(pid_t pid, struct relative *relative)
{
	AUTO_BUFFER struct buffer stat = {0};
	long fields[STAT_THREADS + 1];

	if (proc_read(pid, "stat", &stat) < 0)
		return false;

	const char *open = strchr(buffer_string(&stat), '(');
	char *close = strrchr(stat.data, ')');

	if (!open || !close || close < open || strlen(close) < 3)
		return false;

	char *next = close + 3;

	for (size_t i = STAT_PARENT; i <= STAT_THREADS; i++)
		fields[i] = strtol(next, &next, 10);
	*relative = (struct relative){.pid = pid,
				      .parent = proc_tid_of((pid_t)fields[STAT_PARENT]),
				      .group = proc_tid_of((pid_t)fields[STAT_GROUP]),
				      .session = proc_tid_of((pid_t)fields[STAT_SESSION]),
				      .is_zombie = (close[2] == 'Z' || close[2] == 'X') &&
						   fields[STAT_THREADS] <= 1,
				      .is_kernel_thread = fields[STAT_FLAGS] & KERNEL_THREAD_FLAG};
	snprintf(relative->name, sizeof relative->name, "%.*s", (int)(close - open - 1), open + 1);
	return true;
}

struct relative *proc_list_relatives(void)
{
	AUTO_FREE pid_t *pids = proc_list_processes();
	size_t count = 0;

	while (pids[count])
		count++;

	struct relative *all = xcalloc(count + 1, sizeof *all), *next = all;

	for (size_t i = 0; i < count; i++)
		next += proc_read_relative(pids[i], next);
	return all;
}

pid_t *proc_list_descendants(pid_t pid)
{
	AUTO_FREE struct relative *all = proc_list_relatives();
	size_t size = 1, count = 0, done = 0;

	while (all[size - 1].pid)
		size++;

	pid_t *found = xcalloc(size, sizeof *found);

	for (pid_t parent = proc_process_of(pid); parent; parent = found[done++]) {
		for (struct relative *each = all; each->pid; each++) {
			if (each->parent != parent || each->is_zombie || each->pid == getpid())
				continue;
			found[count++] = each->pid;
			each->parent = 0;
		}
	}
	return found;
}
