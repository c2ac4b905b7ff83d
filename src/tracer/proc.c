#include "tracer/proc.h"

#include "base/files.h"
#include "base/memory.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>

#define MAX_LISTINGS 20
#define OWN_LINKS 2 /* A folder's name and its ".". */

long proc_status_number(pid_t tid, const char *key)
{
	AUTO_BUFFER struct buffer status = {0};

	if (read_proc_file(tid, "status", &status) < 0)
		return -1;

	const char *value = proc_field(&status, key);
	return value ? strtol(value, NULL, 10) : -1;
}

struct thread_list {
	pid_t *tids;
	size_t count, capacity;
};

static void add_tid(struct thread_list *list, pid_t tid)
{
	list->tids = array_grow(list->tids, list->count, &list->capacity, sizeof *list->tids);
	list->tids[list->count] = tid;
	list->count += tid > 0;
}

static size_t thread_count(DIR *folder)
{
	struct stat status;

	return fstat(dirfd(folder), &status) < 0 ? 0 : status.st_nlink - OWN_LINKS;
}

/* A listing skips threads if others end meanwhile. The counts around it give that away. */
static bool list_whole(DIR *folder, struct thread_list *list)
{
	size_t count_before = thread_count(folder);

	rewinddir(folder);
	list->count = 0;
	for (const struct dirent *entry; (entry = readdir(folder));)
		add_tid(list, (pid_t)strtol(entry->d_name, NULL, 10));
	return list->count >= count_before && list->count >= thread_count(folder);
}

pid_t *proc_list_threads(pid_t tid)
{
	char path[32];
	struct thread_list list = {0};

	snprintf(path, sizeof path, "/proc/%d/task", tid);
	DIR *folder = opendir(path);
	if (folder) {
		for (int tries = 1; !list_whole(folder, &list) && tries < MAX_LISTINGS; tries++)
			continue;
		closedir(folder);
	}
	add_tid(&list, 0);
	return list.tids;
}

bool proc_same_namespace(pid_t a, pid_t b, const char *link)
{
	AUTO_BUFFER struct buffer first = {0};
	AUTO_BUFFER struct buffer second = {0};

	read_proc_link(a, link, &first);
	read_proc_link(b, link, &second);
	return strcmp(buffer_string(&first), buffer_string(&second)) == 0;
}

pid_t proc_innermost_id(pid_t tid, const char *key)
{
	AUTO_BUFFER struct buffer status = {0};
	pid_t innermost = -1;

	if (read_proc_file(tid, "status", &status) < 0)
		return -1;
	for (char *next = (char *)proc_field(&status, key); next && *next != '\n' && *next;)
		innermost = (pid_t)strtol(next, &next, 10);
	return innermost;
}
