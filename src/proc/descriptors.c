#include "proc/descriptors.h"

#include "base/files.h"
#include "proc/threads.h"
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NAME_SIZE 32

static const char *name_in(char name[NAME_SIZE], const char *folder, int fd)
{
	snprintf(name, NAME_SIZE, "%s/%d", folder, fd);
	return fd == AT_FDCWD && strcmp(folder, "fd") == 0 ? "cwd" : name;
}

bool proc_fd_path(pid_t tid, int fd, struct buffer *path)
{
	char name[NAME_SIZE];

	return proc_read_link(tid, name_in(name, "fd", fd), path) == 0;
}

/* That of a pidfd has an id. */
static void translate_pid(struct buffer *info)
{
	AUTO_BUFFER struct buffer rest = {0};
	const char *field = proc_field(info, "Pid");
	char *end;

	if (!field)
		return;

	pid_t pid = proc_tid_of((pid_t)strtol(field, &end, 10));
	buffer_add_text(&rest, end);
	info->length = (size_t)(field - info->data);
	buffer_printf(info, "%d%s", pid, buffer_string(&rest));
}

bool proc_fd_info(pid_t tid, int fd, struct buffer *info)
{
	char name[NAME_SIZE];

	if (proc_read(tid, name_in(name, "fdinfo", fd), info) < 0)
		return false;
	if (proc_outer_levels())
		translate_pid(info);
	return true;
}

const char *proc_fd_link(struct buffer *link, pid_t tid, int fd)
{
	char name[NAME_SIZE];

	return proc_path(link, tid, name_in(name, "fd", fd));
}

bool proc_fd_status(pid_t tid, int fd, struct statx *file)
{
	AUTO_BUFFER struct buffer link = {0};

	return syscall(SYS_statx, proc_base(), proc_fd_link(&link, tid, fd), AT_STATX_DONT_SYNC,
		       STATX_TYPE | STATX_INO | STATX_NLINK | STATX_UID, file) == 0;
}

int proc_fd_flags(pid_t tid, int fd)
{
	AUTO_BUFFER struct buffer info = {0};
	const char *flags = proc_fd_info(tid, fd, &info) ? proc_field(&info, "flags") : NULL;

	return flags ? (int)strtol(flags, NULL, 8) : -1;
}

int proc_fd_copy(pid_t tid, int fd)
{
	struct statx file;

	/* Closing a copy of any other file could flush it, and wait for its server. */
	if (!proc_fd_status(tid, fd, &file) ||
	    !(S_ISSOCK(file.stx_mode) || S_ISFIFO(file.stx_mode)))
		return -1;

	AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, proc_process_of(tid), 0);

	return (int)syscall(SYS_pidfd_getfd, process, fd, 0);
}

bool proc_socket_option(pid_t tid, int fd, int name, void *value, socklen_t size)
{
	AUTO_CLOSE int copy = proc_fd_copy(tid, fd);

	return getsockopt(copy, SOL_SOCKET, name, value, &size) == 0;
}

int proc_reopen(int handle)
{
	char name[NAME_SIZE];

	return proc_open(PROC_SELF, name_in(name, "fd", handle), O_RDONLY | O_NONBLOCK);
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
	if (proc_base() != AT_FDCWD)
		proc_mount_if_missing();
}
