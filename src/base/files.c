#include "base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PROC_PATH_SIZE 128

void close_variable(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

static void close_each_but(int kept)
{
	DIR *folder = opendir("/proc/self/fd");

	if (!folder) {
		for (int fd = STDERR_FILENO + 1; fd < getdtablesize(); fd++) {
			if (fd != kept)
				close(fd);
		}
		return;
	}
	for (const struct dirent *entry; (entry = readdir(folder));) {
		int fd = (int)strtol(entry->d_name, NULL, 10);

		if (fd > STDERR_FILENO && fd != kept && fd != dirfd(folder))
			close(fd);
	}
	closedir(folder);
}

void close_all_but(int kept)
{
	int first = STDERR_FILENO + 1;

	if (kept > first)
		syscall(SYS_close_range, first, kept - 1, 0);
	/* Linux has this call since 5.9. */
	if (syscall(SYS_close_range, kept < first ? first : kept + 1, ~0U, 0) < 0)
		close_each_but(kept);
}

int write_all(int fd, const void *data, size_t length)
{
	for (size_t done = 0; done < length;) {
		ssize_t written = write(fd, (const char *)data + done, length - done);

		if (written >= 0)
			done += (size_t)written;
		else if (errno == EAGAIN) /* The traced program may set O_NONBLOCK on our stderr. */
			poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
		else if (errno != EINTR)
			return -errno;
	}
	return 0;
}

ssize_t read_all(int fd, void *data, size_t length)
{
	size_t done = 0;

	while (done < length) {
		ssize_t count = read(fd, (char *)data + done, length - done);

		if (count == 0)
			break;
		if (count > 0)
			done += (size_t)count;
		else if (errno != EINTR)
			return -errno;
	}
	return (ssize_t)done;
}

int read_file(const char *path, struct buffer *contents)
{
	const size_t step = 4096;
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	contents->length = 0;
	if (fd < 0)
		return -errno;
	for (;;) {
		ssize_t count = read_all(fd, buffer_reserve(contents, step), step);

		if (count < 0)
			return (int)count;
		contents->length += (size_t)count;
		if ((size_t)count < step)
			return 0;
	}
}

static const char *proc_path(char path[PROC_PATH_SIZE], pid_t tid, const char *name)
{
	snprintf(path, PROC_PATH_SIZE, "/proc/%d/%s", tid, name);
	return path;
}

int read_proc_file(pid_t tid, const char *name, struct buffer *contents)
{
	char path[PROC_PATH_SIZE];

	return read_file(proc_path(path, tid, name), contents);
}

int read_proc_link(pid_t tid, const char *name, struct buffer *target)
{
	char path[PROC_PATH_SIZE];

	target->length = 0;
	ssize_t length =
		readlink(proc_path(path, tid, name), buffer_reserve(target, PATH_MAX), PATH_MAX);
	if (length < 0)
		return -errno;
	target->length = (size_t)length;
	return 0;
}

const char *proc_field(struct buffer *contents, const char *key)
{
	size_t length = strlen(key);

	for (const char *line = buffer_string(contents); *line;) {
		if (strncmp(line, key, length) == 0 && line[length] == ':')
			return line + length + 1 + strspn(line + length + 1, " \t");
		line = strchrnul(line, '\n');
		line += *line == '\n';
	}
	return NULL;
}
