#include "symbols/locate.h"

#include "base/clock.h"
#include "base/files.h"
#include "proc/descriptors.h"
#include "proc/entry.h"
#include "symbols/file_worker.h"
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
#include <sys/xattr.h>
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

/* In the worker */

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

static int open_trusted(const char *path)
{
	AUTO_CLOSE int handle = openat(proc_base(), path, O_PATH | O_CLOEXEC);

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

static int open_path(pid_t tid, enum route route, const char *path)
{
	const struct mapped_file top = {tid, &(struct region){0}, "/"};
	AUTO_BUFFER struct buffer storage = {0};
	AUTO_CLOSE int root =
		openat(proc_base(), route_path(&top, route, &storage), O_PATH | O_CLOEXEC);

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
		return open_trusted(route_path(file, route, &path));
	if (route == ROUTE_OUR_ROOT && !locate_shares_mounts(file->tid))
		return -1;
	return open_path(file->tid, route, file->path);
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

static struct mapped_file file_of(const struct file_job *job)
{
	return (struct mapped_file){job->tid, &job->region, job->path};
}

static bool stat_by(const struct mapped_file *file, enum route route, struct stat *status)
{
	AUTO_BUFFER struct buffer storage = {0};
	const char *path = route_path(file, route, &storage);
	/* The program's mount may have stalled while that of the library in question has not. */
	int flags = route == ROUTE_EXECUTABLE ? AT_STATX_DONT_SYNC : 0;

	return (path[0] == '/' || path != file->path) &&
	       fstatat(proc_base(), path, status, flags) == 0 && S_ISREG(status->st_mode);
}

static int open_handle(const struct mapped_file *file, enum route route)
{
	AUTO_BUFFER struct buffer path = {0};

	return openat(proc_base(), route_path(file, route, &path), O_PATH | O_CLOEXEC);
}

static bool leads_to_mapped(const struct mapped_file *file, enum route route, struct stat *status)
{
	return stat_by(file, route, status) &&
	       ((status->st_dev == file->region->device && status->st_ino == file->region->inode) ||
		maps_like(file, route, status));
}

/* The choice becomes the route, and the verdict says whether it is the executable. */
static void find_route(struct file_job *job)
{
	struct mapped_file file = file_of(job);
	struct stat program;

	while (job->choice < ROUTE_NONE && !leads_to_mapped(&file, job->choice, &job->status))
		job->choice++;
	if (job->choice == ROUTE_NONE)
		return;

	AUTO_CLOSE int handle = open_handle(&file, job->choice);
	struct file_version version = version_of(&job->status);
	file_job_note_system(job, handle);
	job->verdict =
		stat_by(&file, ROUTE_EXECUTABLE, &program) && has_version(&program, &version);
}

static void stat_by_route(struct file_job *job)
{
	struct mapped_file file = file_of(job);

	job->verdict = stat_by(&file, job->choice, &job->status);
}

/* The status holds the inode that is wanted: nothing else may be opened with our rights. */
static void open_by_route(struct file_job *job)
{
	struct mapped_file file = file_of(job);
	AUTO_CLOSE int handle = open_handle(&file, job->choice);
	struct stat wanted = job->status;

	if (handle >= 0 && fstat(handle, &job->status) == 0 &&
	    job->status.st_dev == wanted.st_dev && job->status.st_ino == wanted.st_ino)
		job->fd = reopen_if_regular(handle);
}

static void open_by_path(struct file_job *job)
{
	job->fd = job->tid ? open_path(job->tid, job->choice, job->path) : open_trusted(job->path);
}

static void judge_privileges(struct file_job *job)
{
	const struct stat *program = &job->status;

	job->verdict = stat(job->path, &job->status) == 0 && access(job->path, X_OK) == 0 &&
		       (((program->st_mode & S_ISUID) && program->st_uid != geteuid()) ||
			((program->st_mode & S_ISGID) && program->st_gid != getegid()) ||
			getxattr(job->path, "security.capability", NULL, 0) > 0);
}

static void stat_name(struct file_job *job)
{
	job->verdict = fstatat(proc_base(), job->path, &job->status, AT_SYMLINK_NOFOLLOW) == 0;
}

/* In the tracer */

static void plan_job(struct file_job *job, void (*work)(struct file_job *job),
		     const struct mapped_file *file, enum route route)
{
	file_job_init(job, work, file->tid, file->path);
	job->region = *file->region;
	job->choice = (int)route;
}

struct file_location locate_file(const struct mapped_file *file)
{
	struct file_location nowhere = {
		ROUTE_NONE, {file->region->device, file->region->inode, 0, 0}, .is_stalled = false};
	struct file_job job;

	plan_job(&job, find_route, file, ROUTE_OUR_ROOT);
	nowhere.is_stalled = !file_job_run(&job);
	if (nowhere.is_stalled || job.choice == ROUTE_NONE)
		return nowhere;
	return (struct file_location){
		.route = job.choice,
		.version = version_of(&job.status),
		.written_ns =
			job.status.st_mtim.tv_sec * NS_PER_SECOND + job.status.st_mtim.tv_nsec,
		.is_program = job.verdict,
		.is_local = job.is_local,
	};
}

bool locate_again(const struct mapped_file *file, const struct file_location *location)
{
	struct file_job job;

	plan_job(&job, stat_by_route, file, location->route);
	/* This is asked for nearly every stack. */
	if (location->is_local)
		stat_by_route(&job);
	else if (!file_job_run(&job))
		return true;
	return job.verdict && has_version(&job.status, &location->version);
}

int locate_open(const struct mapped_file *file, const struct file_location *location)
{
	struct file_job job;

	if (location->route == ROUTE_NONE)
		return -1;
	plan_job(&job, open_by_route, file, location->route);
	job.status.st_dev = location->version.device;
	job.status.st_ino = location->version.inode;
	if (file_job_run(&job) && has_version(&job.status, &location->version))
		return job.fd;
	close_variable(&job.fd);
	return -1;
}

int locate_open_path(pid_t tid, enum route route, const char *path)
{
	struct file_job job;

	plan_job(&job, open_by_path, &(struct mapped_file){tid, &(struct region){0}, path}, route);
	file_job_run(&job);
	return job.fd;
}

int locate_open_trusted(const char *path)
{
	return locate_open_path(0, ROUTE_OUR_ROOT, path);
}

bool locate_grants_privileges(const char *path)
{
	struct file_job job;

	file_job_init(&job, judge_privileges, 0, path);
	return geteuid() != 0 && file_job_run(&job) && job.verdict;
}

bool locate_names_inode(const char *path, uint64_t inode)
{
	struct file_job job;

	file_job_init(&job, stat_name, 0, path);
	return file_job_run(&job) && job.verdict && job.status.st_ino == inode;
}

bool locate_is_still_mapped(const struct mapped_file *file)
{
	AUTO_BUFFER struct buffer path = {0};
	char target[PATH_MAX];
	ssize_t length = readlink(route_path(file, ROUTE_MAP_FILES, &path), target, sizeof target);

	return length == (ssize_t)strlen(file->path) && memcmp(target, file->path, length) == 0;
}
