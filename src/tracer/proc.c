#include "tracer/proc.h"

#include "base/files.h"
#include "base/memory.h"

#include <dirent.h>
#include <stdio.h>

long proc_status_number(pid_t tid, const char *key)
{
	AUTO_BUFFER struct buffer status = {0};

	if (read_proc_file(tid, "status", &status) < 0)
		return -1;

	const char *value = proc_field(&status, key);
	return value ? strtol(value, NULL, 10) : -1;
}

pid_t *proc_list_threads(pid_t tid)
{
	char path[32];
	pid_t *threads = NULL;
	size_t count = 0;
	size_t capacity = 0;

	snprintf(path, sizeof path, "/proc/%d/task", tid);
	DIR *folder = opendir(path);
	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		threads = array_grow(threads, count, &capacity, sizeof *threads);
		threads[count] = (pid_t)strtol(entry->d_name, NULL, 10);
		count += threads[count] > 0;
	}
	if (folder)
		closedir(folder);
	threads = array_grow(threads, count, &capacity, sizeof *threads);
	threads[count] = 0;
	return threads;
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
