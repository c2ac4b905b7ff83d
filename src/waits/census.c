#include "waits/census.h"

#include "base/files.h"
#include "base/hash.h"
#include "base/memory.h"
#include "proc/maps.h"
#include "proc/threads.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <unistd.h>

/* Pids can be reused while they are listed, which could make a ring of parents. */
#define ANCESTOR_LIMIT 256

struct census *census_new(void)
{
	return xcalloc(1, sizeof(struct census));
}

static void free_holdings(void *first)
{
	for (struct holding *holding = first, *next; holding; holding = next) {
		next = holding->next;
		free(holding);
	}
}

void census_free(struct census *census)
{
	map_release(&census->processes, free);
	map_release(&census->files, free_holdings);
	map_release(&census->mappings, free_holdings);
	map_release(&census->sockets, free);
	free(census);
}

/* A leader that has exited shows no files. */
static pid_t living_thread(pid_t pid)
{
	AUTO_BUFFER struct buffer root = {0};

	if (proc_read_link(pid, "root", &root) != -ENOENT)
		return pid;

	AUTO_FREE pid_t *tids = proc_list_threads(pid);

	return tids[0] && tids[1] ? tids[1] : pid;
}

/* Returns the new ones in ADDED. */
static void list_processes(struct census *census, struct map *added)
{
	AUTO_FREE pid_t *pids = proc_list_processes();
	struct relative relative;

	for (const pid_t *pid = pids; *pid; pid++) {
		if (map_get(&census->processes, (uint64_t)*pid) ||
		    !proc_read_relative(*pid, &relative) || relative.is_kernel_thread)
			continue;

		struct census_process *process = xcalloc(1, sizeof *process);

		*process = (struct census_process){.is = relative, .viewer = living_thread(*pid)};
		map_put(&census->processes, (uint64_t)*pid, process);
		if (added)
			map_put(added, (uint64_t)*pid, process);
	}
	census->has_processes = true;
}

const struct map *census_processes(struct census *census)
{
	if (!census->has_processes)
		list_processes(census, NULL);
	return &census->processes;
}

const struct census_process *census_process(struct census *census, pid_t pid)
{
	return map_get(census_processes(census), (uint64_t)pid);
}

struct holder census_describe(struct census *census, pid_t pid)
{
	AUTO_BUFFER struct buffer call = {0};
	const struct census_process *known = map_get(&census->processes, (uint64_t)pid);
	struct relative now = known ? known->is : (struct relative){0};
	struct holder holder = {.pid = pid};

	if (!proc_read_relative(pid, &now) || now.is_zombie)
		holder.state = HOLDER_EXITED;
	else if (proc_read(living_thread(pid), "syscall", &call) < 0)
		holder.state = proc_has_thread(pid) ? HOLDER_UNREADABLE : HOLDER_EXITED;
	memcpy(holder.name, now.name, sizeof holder.name);
	return holder;
}

static void add_holding(struct map *index, uint64_t key, const struct census_process *process,
			int fd)
{
	struct holding *holding = xcalloc(1, sizeof *holding);

	*holding = (struct holding){.process = process, .fd = fd, .next = map_get(index, key)};
	map_put(index, key, holding);
}

static uint64_t key_of_link(const char *link)
{
	struct bytes name = bytes_of(base_name(link));

	bytes_remove_suffix(&name, DELETED_MARK);
	return hash_mix_bytes(1, name.data, name.length);
}

static void index_files(struct census *census, struct census_process *process)
{
	AUTO_BUFFER struct buffer path = {0};
	DIR *folder = process->is.is_zombie
			      ? NULL
			      : proc_open_folder(proc_path(&path, process->viewer, "fd"));
	char link[PATH_MAX];

	if (!folder) {
		process->hides_files = !process->is.is_zombie && errno == EACCES;
		return;
	}
	for (const struct dirent *entry; (entry = readdir(folder));) {
		ssize_t length = readlinkat(dirfd(folder), entry->d_name, link, sizeof link - 1);

		process->hides_files |= length < 0 && errno == EACCES;
		if (length <= 0)
			continue;
		link[length] = '\0';
		add_holding(&census->files, key_of_link(link), process,
			    (int)strtol(entry->d_name, NULL, 10));
	}
	closedir(folder);
}

static void index_mappings(struct census *census, struct census_process *process)
{
	AUTO_BUFFER struct buffer listing = {0};
	AUTO_BUFFER struct buffer name = {0};
	struct region region;

	proc_read(process->viewer, "maps", &listing);
	for (const char *cursor = buffer_string(&listing); maps_next(&cursor, &region, &name);) {
		if (region.shared)
			add_holding(&census->mappings, region.inode ^ region.device << 32, process,
				    -1);
	}
}

/* A process may hand a file to a new child, and close it, before its own turn has come. */
static void index_all(struct census *census,
		      void (*index)(struct census *, struct census_process *))
{
	struct map latecomers = {0};

	MAP_FOR_EACH(census_processes(census), struct census_process, process)
		index(census, process);
	list_processes(census, &latecomers);
	MAP_FOR_EACH(&latecomers, struct census_process, process) {
		if (census->has_files)
			index_files(census, process);
		if (census->has_mappings)
			index_mappings(census, process);
	}
	map_release(&latecomers, NULL);
}

static void read_files(struct census *census)
{
	if (census->has_files)
		return;
	census->has_files = true;
	index_all(census, index_files);
}

struct holding *census_files_like(struct census *census, const char *link)
{
	read_files(census);
	return map_get(&census->files, key_of_link(link));
}

const struct holding *census_mappings_of(struct census *census, dev_t device, uint64_t inode)
{
	read_files(census);
	if (!census->has_mappings) {
		census->has_mappings = true;
		index_all(census, index_mappings);
	}
	return map_get(&census->mappings, inode ^ device << 32);
}

static bool descends_from(struct census *census, const struct census_process *process,
			  pid_t ancestor)
{
	for (unsigned i = 0; process && i < ANCESTOR_LIMIT; i++) {
		if (process->is.parent == ancestor)
			return true;
		process = census_process(census, process->is.parent);
	}
	return false;
}

/* An ancestor that has changed its user did so before the file was made: see its owner. */
bool census_has_hidden_kin(struct census *census, pid_t pid)
{
	struct census_process *known = map_get(census_processes(census), (uint64_t)pid);

	if (!known)
		return true;
	if (known->hidden_kin != KIN_UNKNOWN)
		return known->hidden_kin == KIN_HIDDEN;
	known->hidden_kin = KIN_HIDDEN;

	const struct census_process *parent = census_process(census, known->is.parent);
	bool may_be_parents = parent && !parent->hides_files;

	MAP_FOR_EACH(&census->processes, struct census_process, other) {
		if (other->hides_files && (descends_from(census, other, pid) ||
					   (may_be_parents && other->is.group == known->is.group &&
					    other->is.parent == known->is.parent)))
			return true;
	}
	known->hidden_kin = KIN_VISIBLE;
	return false;
}
