#include "report/output.h"

#include "base/diagnostics.h"
#include "base/files.h"
#include "base/memory.h"
#include "base/output_queue.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_KEPT_AFTER_FAILURE (1 << 20)
#define TID_LIMIT (1 << 22)

/* Returns whether this is the first failure, among all the files of -ff too. */
static bool note_failure(struct output *output)
{
	struct output *whole = output->common ? output->common : output;
	bool is_first = !whole->failed;

	whole->failed = output->failed = true;
	return is_first;
}

/* If the disk has room again later, parts of two lines must not join to make a false one. */
static void drop_whole_lines(struct buffer *pending, struct bytes unwritten)
{
	const char *rest = (const char *)unwritten.data;
	const char *first_end = memchr(rest, '\n', unwritten.length);
	const char *last_end = memrchr(rest, '\n', unwritten.length);
	size_t head = first_end ? (size_t)(first_end + 1 - rest) : 0;
	size_t tail = unwritten.length - (last_end ? (size_t)(last_end + 1 - rest) : 0);

	memmove(pending->data, rest, head);
	memmove(pending->data + head, rest + unwritten.length - tail, tail);
	pending->length = head + tail <= MOST_KEPT_AFTER_FAILURE ? head + tail : 0;
}

/* The program can foresee the name, and may have put a symlink or a FIFO there. */
static int open_thread_file(const char *name, int flags)
{
	struct stat file;

	/* Some file systems give every file every permission. */
	if (lstat(name, &file) == 0 && S_ISREG(file.st_mode) && file.st_mode & 0111 &&
	    !(file.st_mode & S_IWOTH) && file.st_size) {
		errno = ETXTBSY;
		return -1;
	}

	int fd =
		open(name, flags | O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0666);
	if (fd < 0 || (fstat(fd, &file) == 0 && S_ISREG(file.st_mode)))
		return fd;
	close(fd);
	errno = ENXIO;
	return -1;
}

static int append_to_file(const char *name, struct bytes *unwritten)
{
	AUTO_CLOSE int fd = open_thread_file(name, O_APPEND);

	return fd < 0 ? -errno : output_queue_write(fd, unwritten);
}

void output_flush(struct output *output)
{
	if (!output->pending.length || output->is_never_written)
		return;

	struct bytes unwritten = buffer_bytes(&output->pending);
	int error = output->fd < 0 ? append_to_file(output->name, &unwritten)
				   : output_queue_write(output->fd, &unwritten);
	if (!error) {
		output->pending.length = 0;
		return;
	}
	if (note_failure(output) && output->name)
		say_error(-error, "%s", output->name);
	drop_whole_lines(&output->pending, unwritten);
}

/* In a long run the kernel gives a tid out again, and the earlier thread's lines must stay. */
static bool is_first_use(struct buffer *used_tids, pid_t tid)
{
	if (tid < 0 || tid >= TID_LIMIT)
		return true;

	size_t index = (size_t)tid / CHAR_BIT;
	unsigned bit = 1U << tid % CHAR_BIT;
	if (index >= used_tids->length)
		buffer_add_repeated(used_tids, 0, index + 1 - used_tids->length);

	uint8_t *bits = (uint8_t *)used_tids->data + index;
	bool is_first = !(*bits & bit);
	*bits |= (uint8_t)bit;
	return is_first;
}

struct output *output_open_for_thread(struct output *common, const char *prefix, pid_t tid,
				      bool append)
{
	struct output *output = xcalloc(1, sizeof *output);
	struct buffer name = {0};
	int emptying = !append && is_first_use(&common->used_tids, tid) ? O_TRUNC : 0;

	buffer_printf(&name, "%s.%d", prefix, tid);
	*output = (struct output){.fd = -1, .name = buffer_string(&name), .common = common};

	AUTO_CLOSE int fd = open_thread_file(output->name, O_CREAT | emptying);
	if (fd < 0 && note_failure(output))
		say_error(errno, "Can't fopen '%s'", output->name);
	return output;
}

void output_close_for_thread(struct output *output)
{
	if (!output->common)
		return;
	output_flush(output);
	buffer_release(&output->pending);
	free((char *)output->name);
	free(output);
}
