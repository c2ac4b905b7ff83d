/*
 * Usage: slow_mount FOLDER MOUNT
 * A FUSE server that shows FOLDER. A look at "slow" waits for a byte of input, and gives EINTR if
 * its caller is interrupted.
 */
#define FUSE_USE_VERSION 31

#include "probe.h"

#include <fcntl.h>
#include <fuse3/fuse.h>
#include <poll.h>

static int folder;

static int get_attributes(const char *path, struct stat *status, struct fuse_file_info *file)
{
	if (strcmp(path, "/slow") == 0) {
		probe_say("asked");
		while (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 10) <= 0) {
			if (fuse_interrupted())
				return -EINTR;
		}
	}
	return fstatat(folder, path + 1, status, AT_EMPTY_PATH) < 0 ? -errno : 0;
}

static int read_file(const char *path, char *data, size_t size, off_t offset,
		     struct fuse_file_info *file)
{
	int fd = openat(folder, path + 1, O_RDONLY);
	int count = (int)pread(fd, data, size, offset);

	close(fd);
	return count;
}

static void *begin(struct fuse_conn_info *connection, struct fuse_config *settings)
{
	settings->attr_timeout = settings->entry_timeout = 0;
	probe_say("mounted");
	return NULL;
}

int main(int argc, char **argv)
{
	static const struct fuse_operations operations = {
		.getattr = get_attributes, .read = read_file, .init = begin};
	char *arguments[] = {argv[0], "-f", argv[2], NULL};

	REQUIRE(argc == 3 && (folder = open(argv[1], O_PATH)) >= 0);
	return fuse_main(3, arguments, &operations, NULL);
}
