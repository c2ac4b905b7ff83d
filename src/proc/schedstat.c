#include "proc/schedstat.h"

#include "base/rlimits.h"
#include "proc/entry.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static int read_open_file(int fd, struct schedstat *stat)
{
	char text[80];
	char *next = text;
	ssize_t length = pread(fd, text, sizeof text - 1, 0);

	if (length < 0)
		return -errno;
	text[length] = '\0';
	stat->cpu_ns = strtoull(next, &next, 10);
	stat->runq_ns = strtoull(next, &next, 10);
	stat->turns = strtoull(next, &next, 10);
	return stat->turns ? 0 : -ENODATA;
}

int schedstat_read(struct schedstat_file *file, pid_t tid, struct schedstat *stat)
{
	if (file->tid == tid)
		return read_open_file(file->fd, stat);
	schedstat_close(file);

	int fd = proc_open(tid, "schedstat", O_RDONLY);
	if (fd < 0)
		return -errno;

	int error = read_open_file(fd, stat);
	file->fd = descriptor_keep_if_spare(fd);
	file->tid = file->fd < 0 ? 0 : tid;
	return error;
}

void schedstat_close(struct schedstat_file *file)
{
	if (file->tid)
		close(file->fd);
	file->tid = 0;
}
