#include "proc/listing.h"

#include "base/memory.h"
#include "proc/entry.h"

#include <dirent.h>

#define MAX_LISTINGS 20
#define OWN_LINKS 2 /* A folder's name and its ".". */

struct entry_list {
	pid_t *ids;
	size_t count, capacity;
};

static void add_id(struct entry_list *list, pid_t id)
{
	list->ids = array_grow(list->ids, list->count, &list->capacity, sizeof *list->ids);
	list->ids[list->count] = id;
	list->count += id > 0;
}

static size_t thread_count(DIR *folder)
{
	struct stat status;

	return fstat(dirfd(folder), &status) < 0 ? 0 : status.st_nlink - OWN_LINKS;
}

/* A listing skips threads if others end meanwhile. The counts around it give that away. */
static bool list_whole(DIR *folder, struct entry_list *list)
{
	size_t count_before = thread_count(folder);

	rewinddir(folder);
	list->count = 0;
	for (const struct dirent *entry; (entry = readdir(folder));)
		add_id(list, (pid_t)strtol(entry->d_name, NULL, 10));
	return list->count >= count_before && list->count >= thread_count(folder);
}

pid_t *proc_list_entries(const char *path)
{
	struct entry_list list = {0};
	DIR *folder = proc_open_folder(path);
	int tries_left = strstr(path, "/task") ? MAX_LISTINGS : 1;

	if (folder) {
		while (!list_whole(folder, &list) && --tries_left)
			continue;
		closedir(folder);
	}
	add_id(&list, 0);
	return list.ids;
}

pid_t proc_id_at(struct buffer *status, const char *key, unsigned level)
{
	char *next = (char *)proc_field(status, key);

	for (; next && *next && *next != '\n'; level--) {
		long id = strtol(next, &next, 10);

		if (!level)
			return (pid_t)id;
	}
	return 0;
}
