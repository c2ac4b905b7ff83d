#include "symbols/locate.h"

#include "base/clock.h"
#include "base/files.h"
#include "proc/descriptors.h"
#include "proc/entry.h"
#include "symbols/rights.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *route_path(const struct mapped_file *file, enum route route, struct buffer *path)
{
	if (route == ROUTE_OUR_ROOT)
		return file->path;
	if (route == ROUTE_EXECUTABLE)
		return proc_path(path, file->tid, "exe");
	path->length = 0;
	if (route == ROUTE_THEIR_ROOT) {
		proc_path(path, file->tid, "root");
		buffer_add_text(path, file->path);
	} else if (route == ROUTE_MAP_FILES) {
		proc_path(path, file->tid, "map_files/");
		buffer_printf(path, "%" PRIx64 "-%" PRIx64, file->region->start, file->region->end);
	}
	return buffer_string(path);
}

static struct file_version version_of(const struct stat *status)
{
	return (struct file_version){
		.device = status->st_dev,
		.inode = status->st_ino,
		.size = status->st_size,
		.changed_ns = status->st_ctim.tv_sec * NS_PER_SECOND + status->st_ctim.tv_nsec,
	};
}

static bool has_version(const struct stat *status, const struct file_version *version)
{
	struct file_version actual = version_of(status);

	return memcmp(&actual, version, sizeof actual) == 0;
}

/* Reading these has effects, and their files call themselves regular. */
static bool is_kernel_interface(int handle)
{
	struct statfs system;

	return fstatfs(handle, &system) < 0 || system.f_type == PROC_SUPER_MAGIC ||
	       system.f_type == SYSFS_MAGIC || system.f_type == DEBUGFS_MAGIC ||
	       system.f_type == TRACEFS_MAGIC;
}

/* Looks before it opens: opening a FIFO blocks, and opening a device has effects. */
static int reopen_if_regular(int handle)
{
	struct stat status;

	if (handle < 0 || fstat(handle, &status) < 0 || !S_ISREG(status.st_mode) ||
	    status.st_size == 0 || is_kernel_interface(handle))
		return -1;
	return proc_reopen(handle);
}

int locate_open_trusted(const char *path)
{
	AUTO_CLOSE int handle = open(path, O_PATH | O_CLOEXEC);

	return reopen_if_regular(handle);
}

struct rooted_path {
	int root;
	const char *path;
};

/* Under /proc/TID/root, an absolute symlink would lead back to our own root. */
static int open_in_root(const void *context)
{
	const struct rooted_path *place = context;
	struct open_how how = {.flags = O_PATH | O_CLOEXEC,
			       .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
	AUTO_CLOSE int handle =
		(int)syscall(SYS_openat2, place->root, place->path, &how, sizeof how);

	/* Before Linux 5.6, in a sandbox that does not know the call, or if a rename disturbs it.
	 */
	if (handle < 0 && (errno == ENOSYS || errno == EPERM || errno == EAGAIN))
		handle = openat(place->root, place->path + strspn(place->path, "/"),
				O_PATH | O_CLOEXEC);
	return reopen_if_regular(handle);
}

int locate_open_path(pid_t tid, enum route route, const char *path)
{
	const struct mapped_file top = {tid, &(struct region){0}, "/"};
	AUTO_BUFFER struct buffer storage = {0};
	AUTO_CLOSE int root = open(route_path(&top, route, &storage), O_PATH | O_CLOEXEC);

	if (root < 0 || path[0] != '/')
		return -1;
	return open_with_rights_of(tid, open_in_root, &(struct rooted_path){root, path});
}

bool locate_shares_mounts(pid_t tid)
{
	AUTO_BUFFER struct buffer theirs = {0};
	AUTO_BUFFER struct buffer ours = {0};

	/* One that has ended leaves no other root to look in. */
	return proc_read_link(tid, "ns/mnt", &theirs) < 0 ||
	       proc_read_link(PROC_SELF, "ns/mnt", &ours) < 0 ||
	       strcmp(buffer_string(&theirs), buffer_string(&ours)) == 0;
}

/* What may be another file than the mapped one. The last two routes are the kernel's own links. */
static int open_candidate(const struct mapped_file *file, enum route route)
{
	AUTO_BUFFER struct buffer path = {0};

	if (route > ROUTE_THEIR_ROOT)
		return locate_open_trusted(route_path(file, route, &path));
	if (route == ROUTE_OUR_ROOT && !locate_shares_mounts(file->tid))
		return -1;
	return locate_open_path(file->tid, route, file->path);
}

/* On btrfs and overlayfs, stat and the mappings number one file differently. */
static bool maps_like(const struct mapped_file *file, enum route route, struct stat *status)
{
	const struct region *theirs = file->region;
	AUTO_CLOSE int fd = open_candidate(file, route);
	AUTO_BUFFER struct buffer listing = {0};
	void *page = fd < 0 ? MAP_FAILED : mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
	struct region ours;

	if (page == MAP_FAILED)
		return false;
	proc_read(PROC_SELF, "maps", &listing);
	munmap(page, 1);
	return fstat(fd, status) == 0 && maps_search(&listing, (uintptr_t)page, &ours, NULL) &&
	       ours.device == theirs->device && ours.inode == theirs->inode;
}

enum route locate_file(const struct mapped_file *file, struct file_version *version)
{
	AUTO_BUFFER struct buffer storage = {0};
	const struct region *region = file->region;

	for (enum route route = 0; route < ROUTE_NONE; route++) {
		const char *path = route_path(file, route, &storage);
		struct stat status;

		if (path[0] != '/' || stat(path, &status) < 0 || !S_ISREG(status.st_mode))
			continue;
		if ((status.st_dev == region->device && status.st_ino == region->inode) ||
		    maps_like(file, route, &status)) {
			*version = version_of(&status);
			return route;
		}
	}
	return ROUTE_NONE;
}

bool locate_again(const struct mapped_file *file, enum route route,
		  const struct file_version *version)
{
	AUTO_BUFFER struct buffer path = {0};
	struct stat status;

	return stat(route_path(file, route, &path), &status) == 0 && has_version(&status, version);
}

bool locate_was_written_since(const struct mapped_file *file, enum route route,
			      uint64_t realtime_ns)
{
	AUTO_BUFFER struct buffer path = {0};
	struct stat status;

	if (!realtime_ns || stat(route_path(file, route, &path), &status) < 0)
		return false;

	uint64_t written_ns = status.st_mtim.tv_sec * NS_PER_SECOND + status.st_mtim.tv_nsec;
	return written_ns > realtime_ns && written_ns <= clock_ns(CLOCK_REALTIME);
}

int locate_open(const struct mapped_file *file, enum route route,
		const struct file_version *version)
{
	AUTO_BUFFER struct buffer path = {0};
	struct stat status;
	AUTO_CLOSE int handle = open(route_path(file, route, &path), O_PATH | O_CLOEXEC);

	if (handle < 0 || fstat(handle, &status) < 0 || !has_version(&status, version))
		return -1;
	return reopen_if_regular(handle);
}

bool locate_is_still_mapped(const struct mapped_file *file)
{
	AUTO_BUFFER struct buffer path = {0};
	char target[PATH_MAX];
	ssize_t length = readlink(route_path(file, ROUTE_MAP_FILES, &path), target, sizeof target);

	return length == (ssize_t)strlen(file->path) && memcmp(target, file->path, length) == 0;
}
