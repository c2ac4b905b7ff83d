#include "symbols/maps/perf_map.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/memory.h"
#include "proc/descriptors.h"
#include "proc/threads.h"
#include "symbols/file_worker.h"
#include "symbols/memory_budget.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_LIMIT ((size_t)128 << 20)
#define LINE_LIMIT ((size_t)64 << 10)
#define READ_STEP ((size_t)64 << 10)
#define START_TIME_FIELD 22

struct entry {
	uint64_t start;
	uint32_t size;
	uint32_t name_at; /* In the text, whose newlines become NULs. */
};

struct answer {
	size_t entries_seen;
	const struct frame *unnamed, *frame;
};

struct perf_map {
	char path[32];
	bool is_local; /* So /tmp is known to be, and the worker is not needed. */
	time_t process_start;
	ino_t inode;
	struct memory_budget budget;
	struct buffer text;
	size_t parsed;
	struct entry *entries;
	size_t count, capacity;
	struct map answers; /* By address. */
};

static time_t start_time(pid_t tid)
{
	uint64_t ticks = proc_stat_field(proc_process_of(tid), START_TIME_FIELD);

	return (time_t)((clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME)) / NS_PER_SECOND) +
	       (time_t)ticks / sysconf(_SC_CLK_TCK);
}

struct perf_map *perf_map_new(pid_t tid)
{
	struct perf_map *map = xcalloc(1, sizeof *map);

	snprintf(map->path, sizeof map->path, "/tmp/perf-%d.map", proc_own_id(tid, "NStgid"));
	map->process_start = start_time(tid);
	map->budget = memory_budget_for_bytes(FILE_LIMIT);
	return map;
}

static void forget_contents(struct perf_map *map)
{
	memory_budget_release(&map->budget);
	buffer_release(&map->text);
	map_release(&map->answers, free);
	free(map->entries);
	map->entries = NULL;
	map->parsed = map->count = map->capacity = 0;
}

void perf_map_free(struct perf_map *map)
{
	if (!map)
		return;
	forget_contents(map);
	free(map);
}

/*
 * Opens the file unless the status is already its own. No link is followed: the program could point
 * one at a file that only utrace may read.
 */
static void open_if_changed(struct file_job *job)
{
	AUTO_CLOSE int folder = proc_open(job->tid, "root/tmp", O_PATH | O_DIRECTORY | O_NOFOLLOW);
	AUTO_CLOSE int handle =
		openat(folder, base_name(job->path), O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat known = job->status;

	if (!job->is_local)
		file_job_note_system(job, folder);
	if (handle >= 0 && fstat(handle, &job->status) == 0 && S_ISREG(job->status.st_mode) &&
	    (job->status.st_ino != known.st_ino ||
	     min_u64(job->status.st_size, FILE_LIMIT) != (uint64_t)known.st_size))
		job->fd = proc_reopen(handle);
}

/* Anyone can write to /tmp, and an earlier process with this pid may have left its file there. */
static bool is_its_own(const struct perf_map *map, pid_t tid, const struct stat *file)
{
	AUTO_BUFFER struct buffer status = {0};
	const char *users =
		proc_read(tid, "status", &status) == 0 ? proc_field(&status, "Uid") : NULL;
	char *effective;

	if (!users || file->st_nlink != 1 || file->st_mtime + 1 < map->process_start)
		return false;
	return strtoul(users, &effective, 10) == file->st_uid ||
	       strtoul(effective, NULL, 10) == file->st_uid;
}

/* START SIZE NAME, with the numbers in hex. */
static void add_entry(struct perf_map *map, const char *line)
{
	char *after_start, *after_size;
	uint64_t start = strtoull(line, &after_start, 16);
	uint64_t size = strtoull(after_start, &after_size, 16);

	if (after_size == after_start || size > UINT32_MAX || *after_size != ' ' ||
	    !after_size[1] || !memory_budget_take(&map->budget, sizeof *map->entries))
		return;
	map->entries = array_grow(map->entries, map->count, &map->capacity, sizeof *map->entries);
	map->entries[map->count++] =
		(struct entry){start, (uint32_t)size, (uint32_t)(after_size + 1 - map->text.data)};
}

static void parse_from(struct perf_map *map, size_t searched)
{
	for (char *end;
	     (end = memchr(map->text.data + searched, '\n', map->text.length - searched));
	     map->parsed = searched) {
		*end = '\0';
		searched = (size_t)(end + 1 - map->text.data);
		if (searched - map->parsed <= LINE_LIMIT)
			add_entry(map, map->text.data + map->parsed);
	}
}

/* Stops at a NUL, which is what the holes of a sparse file hold. */
static void read_more(struct perf_map *map, int fd, size_t size)
{
	while (map->text.length < size) {
		size_t start = map->text.length, wanted = min_u64(size - start, READ_STEP);
		char *room = buffer_reserve(&map->text, wanted);
		ssize_t count = pread(fd, room, wanted, (off_t)start);
		size_t length = count < 0 ? 0 : strnlen(room, (size_t)count);

		if (!memory_budget_take(&map->budget, length))
			return;
		map->text.length += length;
		parse_from(map, start);
		if (length < wanted)
			return;
	}
}

void perf_map_update(struct perf_map *map, pid_t tid)
{
	struct file_job job;

	file_job_init(&job, open_if_changed, tid, map->path);
	job.status.st_ino = map->inode;
	job.status.st_size = (off_t)map->text.length;
	job.is_local = map->is_local;
	if (map->is_local)
		open_if_changed(&job);
	else
		file_job_run(&job);
	map->is_local = job.is_local;

	AUTO_CLOSE int fd = job.fd;
	if (fd < 0 || !is_its_own(map, tid, &job.status))
		return;

	size_t size = min_u64(job.status.st_size, FILE_LIMIT);
	if (job.status.st_ino != map->inode || size < map->text.length) {
		map->inode = job.status.st_ino;
		forget_contents(map);
	}
	read_more(map, fd, size);
}

const struct frame *perf_map_name(struct perf_map *map, struct frame_pool *pool, uint64_t address,
				  const struct frame *unnamed)
{
	if (!map->count)
		return unnamed;

	struct answer *answer = map_get(&map->answers, address);
	if (!answer) {
		answer = xcalloc(1, sizeof *answer);
		map_put(&map->answers, address, answer);
	}
	if (answer->unnamed != unnamed)
		*answer = (struct answer){0, unnamed, unnamed};

	for (size_t i = map->count; i > answer->entries_seen; i--) {
		const struct entry *entry = &map->entries[i - 1];

		if (address - entry->start < entry->size) {
			const char *name = map->text.data + entry->name_at;
			struct frame named = *unnamed;

			named.symbol = frame_pool_symbol(pool, name, strlen(name));
			named.symbol_offset = address - entry->start;
			answer->frame = frame_pool_get(pool, &named);
			break;
		}
	}
	answer->entries_seen = map->count;
	return answer->frame;
}

bool perf_map_is_empty(const struct perf_map *map)
{
	return !map->text.length;
}
