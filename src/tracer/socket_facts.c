#include "tracer/socket_facts.h"

#include "base/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#define FD_PATH_SIZE 48

static const char *fd_path(char path[FD_PATH_SIZE], pid_t tid, int fd)
{
	snprintf(path, FD_PATH_SIZE, "/proc/%d/fd/%d", tid, fd);
	return path;
}

bool socket_protocol(pid_t tid, int fd, struct buffer *value)
{
	char path[FD_PATH_SIZE];
	char name[64];
	ssize_t length =
		getxattr(fd_path(path, tid, fd), "system.sockprotoname", name, sizeof name);

	if (length <= 0)
		return false;
	value->length = 0;
	buffer_add(value, name, strnlen(name, (size_t)length));
	return true;
}

bool socket_netlink_family(pid_t tid, int fd, struct buffer *value)
{
	AUTO_BUFFER struct buffer table = {0};
	char path[FD_PATH_SIZE];
	struct stat file;

	if (stat(fd_path(path, tid, fd), &file) < 0 ||
	    read_proc_file(tid, "net/netlink", &table) < 0)
		return false;
	buffer_string(&table);
	/* The family is a row's second column, and the inode its last. */
	for (char *rest = table.data, *row; (row = strtok_r(rest, "\n", &rest));) {
		char *end = row + strlen(row);

		while (end > row && end[-1] == ' ')
			*--end = '\0';
		if (strchr(row, ' ') && strtoull(strrchr(row, ' '), NULL, 10) == file.st_ino) {
			value->length = 0;
			buffer_add_char(value, (char)strtol(strchr(row, ' '), NULL, 10));
			return true;
		}
	}
	return false;
}
