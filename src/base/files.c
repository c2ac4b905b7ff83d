#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

void close_variable(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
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
	return read_file_at(AT_FDCWD, path, contents);
}

int read_file_at(int folder, const char *path, struct buffer *contents)
{
	const size_t step = 4096;
	AUTO_CLOSE int fd = openat(folder, path, O_RDONLY | O_CLOEXEC);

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
