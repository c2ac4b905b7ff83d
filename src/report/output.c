#include "report/output.h"

#include "base/diagnostics.h"
#include "base/files.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>

static int append_to_file(const struct output *output)
{
	AUTO_CLOSE int fd = open(output->name, O_WRONLY | O_APPEND | O_CLOEXEC);

	return fd < 0 ? -errno : write_all(fd, output->pending.data, output->pending.length);
}

void output_flush(struct output *output)
{
	if (!output->pending.length)
		return;

	int error = output->fd < 0
			    ? append_to_file(output)
			    : write_all(output->fd, output->pending.data, output->pending.length);
	if (error && !output->failed && output->name)
		say_error(-error, "%s", output->name);
	output->failed |= error != 0;
	output->pending.length = 0;
}

struct output *output_open_for_thread(const char *prefix, pid_t tid, bool append)
{
	struct output *output = xcalloc(1, sizeof *output);
	struct buffer name = {0};

	buffer_printf(&name, "%s.%d", prefix, tid);
	*output = (struct output){.fd = -1, .name = buffer_string(&name)};

	AUTO_CLOSE int fd =
		open(output->name, O_WRONLY | O_CREAT | O_CLOEXEC | (append ? 0 : O_TRUNC), 0666);
	if (fd < 0) {
		say_error(errno, "Can't fopen '%s'", output->name);
		output->failed = true;
	}
	return output;
}

void output_close_for_thread(struct output *output)
{
	output_flush(output);
	buffer_release(&output->pending);
	free((char *)output->name);
	free(output);
}
