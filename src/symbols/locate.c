#include "symbols/locate.h"

#include "base/clock.h"
#include "base/files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *route_path(const struct mapped_file *file, enum route route, struct buffer *path)
{
	if (route == ROUTE_OUR_ROOT)
		return file->path;
	path->length = 0;
	if (route == ROUTE_THEIR_ROOT)
		buffer_printf(path, "/proc/%d/root%s", file->tid, file->path);
	else if (route == ROUTE_EXECUTABLE)
		buffer_printf(path, "/proc/%d/exe", file->tid);
	else if (route == ROUTE_MAP_FILES)
		buffer_printf(path, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, file->tid,
			      file->region->start, file->region->end);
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

int locate_reopen(int handle)
{
	char link[40];

	snprintf(link, sizeof link, "/proc/self/fd/%d", handle);
	return open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

/* Looks before it opens: opening a FIFO blocks, and opening a device has effects. */
static int open_regular_file(const char *path, struct stat *status)
{
	AUTO_CLOSE int handle = open(path, O_PATH | O_CLOEXEC);

	if (handle < 0 || fstat(handle, status) < 0 || !S_ISREG(status->st_mode) ||
	    status->st_size == 0)
		return -1;
	return locate_reopen(handle);
}

int locate_open_path(pid_t tid, enum route route, const char *path)
{
	const struct mapped_file file = {tid, &(struct region){0}, path};
	AUTO_BUFFER struct buffer storage = {0};
	struct stat status;

	return open_regular_file(route_path(&file, route, &storage), &status);
}

/* On btrfs and overlayfs, stat and the mappings number one file differently. */
static bool maps_like(const char *path, const struct region *theirs, struct stat *status)
{
	AUTO_CLOSE int fd = open_regular_file(path, status);
	AUTO_BUFFER struct buffer listing = {0};
	void *page = fd < 0 ? MAP_FAILED : mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
	struct region ours;

	if (page == MAP_FAILED)
		return false;
	read_file("/proc/self/maps", &listing);
	munmap(page, 1);
	return maps_search(&listing, (uintptr_t)page, &ours, NULL) &&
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
		    maps_like(path, region, &status)) {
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
	int fd = open_regular_file(route_path(file, route, &path), &status);

	if (fd < 0 || has_version(&status, version))
		return fd;
	close(fd);
	return -1;
}

bool locate_is_still_mapped(const struct mapped_file *file)
{
	AUTO_BUFFER struct buffer path = {0};
	char target[PATH_MAX];
	ssize_t length = readlink(route_path(file, ROUTE_MAP_FILES, &path), target, sizeof target);

	return length == (ssize_t)strlen(file->path) && memcmp(target, file->path, length) == 0;
}
