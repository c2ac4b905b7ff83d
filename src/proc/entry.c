#include "proc/entry.h"

#include "base/files.h"
#include "base/memory.h"
#include "proc/listing.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PATH_SIZE 128
#define REMEMBERED_THREADS 256
/* Linux 6.9. */
#define PIDFD_OF_THREAD O_EXCL

/* The kernel's values, which C libraries have only lately. */
#define MOUNT_CLOEXEC 1
#define COMMAND_CREATE 6

static int base = AT_FDCWD;

void proc_mount_if_missing(void)
{
	if (access("/proc/self", F_OK) == 0)
		return;

	AUTO_CLOSE int system = (int)syscall(SYS_fsopen, "proc", MOUNT_CLOEXEC);
	int mounted = syscall(SYS_fsconfig, system, COMMAND_CREATE, NULL, NULL, 0) == 0
			      ? (int)syscall(SYS_fsmount, system, MOUNT_CLOEXEC, 0)
			      : -1;

	base = mounted >= 0 ? mounted : AT_FDCWD;
}

int proc_base(void)
{
	return base;
}

const char *proc_top(void)
{
	return base == AT_FDCWD ? "/proc" : ".";
}

DIR *proc_open_folder(const char *path)
{
	int fd = openat(base, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 ? NULL : fdopendir(fd);
}

static const char *entry_path(char path[PATH_SIZE], pid_t entry, const char *name)
{
	char *end = path + (entry == PROC_SELF
				    ? snprintf(path, PATH_SIZE, "%s/self/", proc_top())
				    : snprintf(path, PATH_SIZE, "%s/%d/", proc_top(), entry));

	*stpncpy(end, name, (size_t)(path + PATH_SIZE - 1 - end)) = '\0';
	return path;
}

static int read_entry(pid_t entry, const char *name, struct buffer *contents)
{
	char path[PATH_SIZE];

	return read_file_at(base, entry_path(path, entry, name), contents);
}

const char *proc_field(struct buffer *contents, const char *key)
{
	size_t length = strlen(key);

	for (const char *line = buffer_string(contents); *line;) {
		if (strncmp(line, key, length) == 0 && line[length] == ':')
			return line + length + 1 + strspn(line + length + 1, " \t");
		line = strchrnul(line, '\n');
		line += *line == '\n';
	}
	return NULL;
}

/* NSpid has an id for each namespace, from that of /proc to the thread's own. */
static int count_own_levels(void)
{
	AUTO_BUFFER struct buffer status = {0};
	int levels = 1;

	if (read_entry(PROC_SELF, "status", &status) < 0)
		return 0;
	for (const char *at = proc_field(&status, "NSpid"); at && *at && *at != '\n'; at++)
		levels += *at == '\t';
	return levels;
}

static int own_levels(void)
{
	static _Atomic int levels;

	if (!levels)
		levels = count_own_levels();
	return levels;
}

bool proc_is_usable(void)
{
	return own_levels() > 0;
}

unsigned proc_outer_levels(void)
{
	return own_levels() > 1 ? (unsigned)own_levels() - 1 : 0;
}

/* Translation */

/* A pidfd's fdinfo has its pid as this /proc numbers it. */
static pid_t entry_by_pidfd(pid_t tid, unsigned flags)
{
	AUTO_CLOSE int pidfd = (int)syscall(SYS_pidfd_open, tid, flags);
	AUTO_BUFFER struct buffer info = {0};
	char name[32];

	snprintf(name, sizeof name, "fdinfo/%d", pidfd);

	const char *pid = read_entry(PROC_SELF, name, &info) == 0 ? proc_field(&info, "Pid") : NULL;
	return pid && *pid != '-' ? (pid_t)strtol(pid, NULL, 10) : 0;
}

/* A namespace beside ours has ids at our level too, but we cannot reach its processes by them. */
static pid_t translate_entry(pid_t entry)
{
	AUTO_BUFFER struct buffer status = {0};

	if (read_entry(entry, "status", &status) < 0)
		return 0;

	pid_t process = proc_id_at(&status, "NStgid", proc_outer_levels());
	if (!process || entry_by_pidfd(process, 0) != proc_id_at(&status, "NStgid", 0))
		return 0;
	return proc_id_at(&status, "NSpid", proc_outer_levels());
}

static pid_t search_threads(pid_t tid)
{
	AUTO_FREE pid_t *processes = proc_list_entries(proc_top());
	char path[PATH_SIZE];

	for (const pid_t *process = processes; *process; process++) {
		AUTO_FREE pid_t *threads =
			translate_entry(*process)
				? proc_list_entries(entry_path(path, *process, "task"))
				: NULL;

		for (const pid_t *thread = threads; thread && *thread; thread++) {
			if (translate_entry(*thread) == tid)
				return *thread;
		}
	}
	return 0;
}

static pid_t translate_tid(pid_t tid)
{
	/* Only hints, so any thread of ours may change them. */
	static _Atomic pid_t remembered[REMEMBERED_THREADS];
	_Atomic pid_t *hint = &remembered[tid % REMEMBERED_THREADS];
	pid_t entry = entry_by_pidfd(tid, PIDFD_OF_THREAD);

	/* Older kernels have pidfds only for processes. */
	if (entry || (entry = entry_by_pidfd(tid, 0)) || (getpgid(tid) < 0 && errno == ESRCH))
		return entry;
	entry = *hint;
	if (!entry || translate_entry(entry) != tid)
		*hint = entry = search_threads(tid);
	return entry;
}

pid_t proc_entry_of(pid_t tid)
{
	if (tid <= 0 || !proc_is_usable())
		return 0;
	return proc_outer_levels() ? translate_tid(tid) : tid;
}

pid_t proc_tid_of(pid_t entry)
{
	if (entry <= 0 || !proc_is_usable())
		return 0;
	return proc_outer_levels() ? translate_entry(entry) : entry;
}

/* Files */

static const char *tid_path(char path[PATH_SIZE], pid_t tid, const char *name)
{
	return entry_path(path, tid == PROC_SELF ? tid : proc_entry_of(tid), name);
}

const char *proc_path(struct buffer *path, pid_t tid, const char *name)
{
	char start[PATH_SIZE];

	path->length = 0;
	buffer_add_text(path, tid_path(start, tid, ""));
	buffer_add_text(path, name);
	return buffer_string(path);
}

int proc_open(pid_t tid, const char *name, int flags)
{
	char path[PATH_SIZE];

	return openat(base, tid_path(path, tid, name), flags | O_CLOEXEC);
}

int proc_stat(pid_t tid, const char *name, struct stat *status)
{
	char path[PATH_SIZE];

	return fstatat(base, tid_path(path, tid, name), status, 0);
}

int proc_read(pid_t tid, const char *name, struct buffer *contents)
{
	char path[PATH_SIZE];

	return read_file_at(base, tid_path(path, tid, name), contents);
}

int proc_read_link(pid_t tid, const char *name, struct buffer *target)
{
	char path[PATH_SIZE];

	target->length = 0;

	ssize_t length = readlinkat(base, tid_path(path, tid, name),
				    buffer_reserve(target, PATH_MAX), PATH_MAX);
	if (length < 0)
		return -errno;
	target->length = (size_t)length;
	return 0;
}

int proc_read_locks(struct buffer *contents)
{
	char path[PATH_SIZE];

	snprintf(path, sizeof path, "%s/locks", proc_top());
	return read_file_at(base, path, contents);
}

long proc_kernel_setting(const char *name, long if_unknown)
{
	AUTO_BUFFER struct buffer setting = {0};
	char path[PATH_SIZE];

	snprintf(path, sizeof path, "%s/sys/kernel/%s", proc_top(), name);
	return read_file_at(base, path, &setting) < 0 ? if_unknown
						      : strtol(buffer_string(&setting), NULL, 10);
}
