#include "base/output_queue.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

/* Most readers are only a little slower than we are. */
#define IMPATIENT_WAIT_MS 2
#define LARGEST_IMPATIENT_BACKLOG (64 << 20)

/* One for each file, so that text keeps its order through any of that file's descriptors. */
struct backlog {
	struct backlog *next;
	int fd; /* A copy, since the writer may close its own. */
	dev_t device;
	ino_t inode;
	struct buffer text;
	size_t written;
};

/* Signal handlers and messages have no other way to reach these. */
static volatile sig_atomic_t hurried;
static bool is_impatient;
static uint64_t hurry_ns;
static struct backlog *backlogs;

static bool is_writable_within(int fd, int milliseconds)
{
	return poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, milliseconds) > 0;
}

static int write_once(int fd, struct bytes *unwritten, size_t limit)
{
	ssize_t count = write(fd, unwritten->data, min_u64(unwritten->length, limit));

	if (count < 0)
		return -errno;
	*unwritten = (struct bytes){unwritten->data + count, unwritten->length - (size_t)count};
	return 0;
}

static int write_whole(int fd, struct bytes *unwritten)
{
	int error = 0;

	while (!error && unwritten->length)
		error = write_once(fd, unwritten, SIZE_MAX);
	return error;
}

static int write_what_fits(int fd, struct bytes *unwritten)
{
	int error = 0;

	while (!error && unwritten->length &&
	       is_writable_within(fd, hurried ? 0 : IMPATIENT_WAIT_MS))
		error = write_once(fd, unwritten, PIPE_BUF);
	return error == -EAGAIN || error == -EINTR ? 0 : error;
}

static int write_or_put_aside(int fd, struct bytes *unwritten)
{
	struct backlog *backlog = backlogs;
	struct stat file;

	if (fstat(fd, &file) < 0)
		return -errno;
	if (S_ISREG(file.st_mode) && !hurried)
		return write_whole(fd, unwritten);
	while (backlog && (backlog->device != file.st_dev || backlog->inode != file.st_ino))
		backlog = backlog->next;
	if (!backlog) {
		int error = write_what_fits(fd, unwritten);

		if (error || !unwritten->length)
			return error;

		int copy = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
		if (copy < 0)
			return write_all(fd, unwritten->data, unwritten->length);
		backlog = xcalloc(1, sizeof *backlog);
		*backlog = (struct backlog){
			.next = backlogs, .fd = copy, .device = file.st_dev, .inode = file.st_ino};
		backlogs = backlog;
	}
	buffer_add(&backlog->text, unwritten->data, unwritten->length);
	return 0;
}

int output_queue_write(int fd, struct bytes *unwritten)
{
	if (!unwritten->length)
		return 0;
	while (!hurried && backlogs && backlogs->text.length > LARGEST_IMPATIENT_BACKLOG) {
		output_queue_await();
		output_queue_drain();
	}
	while (!hurried && !is_impatient && !backlogs) {
		int error = write_once(fd, unwritten, SIZE_MAX);

		if (error == -EAGAIN) /* The traced program may set O_NONBLOCK on our stderr. */
			is_writable_within(fd, -1);
		else if (error != -EINTR && (error || !unwritten->length))
			return error;
		if (hurry_ns && clock_ns(CLOCK_MONOTONIC) >= hurry_ns)
			hurried = true;
	}
	return write_or_put_aside(fd, unwritten);
}

void output_queue_set_impatient(bool impatient)
{
	is_impatient = impatient;
}

void output_queue_hurry(void)
{
	hurried = true;
}

void output_queue_hurry_at(uint64_t moment_ns)
{
	hurry_ns = moment_ns;
}

/* A reader that has gone away needs no more either. */
static bool is_cleared(struct backlog *backlog)
{
	struct bytes rest = buffer_bytes(&backlog->text);

	rest = (struct bytes){rest.data + backlog->written, rest.length - backlog->written};
	int error = write_what_fits(backlog->fd, &rest);
	backlog->written = backlog->text.length - rest.length;
	return error || !rest.length;
}

void output_queue_drain(void)
{
	for (struct backlog **link = &backlogs, *backlog; (backlog = *link);) {
		if (!is_cleared(backlog)) {
			link = &backlog->next;
			continue;
		}
		*link = backlog->next;
		close(backlog->fd);
		buffer_release(&backlog->text);
		free(backlog);
	}
}

bool output_queue_is_behind(void)
{
	return backlogs;
}

bool output_queue_catch_up(void)
{
	output_queue_drain();
	if (backlogs)
		return false;
	hurry_ns = 0;
	hurried = is_impatient = false;
	return true;
}

void output_queue_await(void)
{
	if (backlogs)
		is_writable_within(backlogs->fd, -1);
}
