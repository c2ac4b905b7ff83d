#include "report/overview/files.h"

#include "base/files.h"
#include "base/memory.h"
#include "decode/described.h"
#include "generated/files.h"
#include "model/effects.h"
#include "report/gaps.h"
#include "report/overview/folders.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#define SHOWN_FOLDERS 3
#define SHOWN_SOUGHT 6

enum use {
	USE_CREATED = 1 << 0,
	USE_WRITTEN = 1 << 1,
	USE_REMOVED = 1 << 2,
	USE_TEMPORARY = 1 << 3, /* Created and then removed. */
	USE_READ = 1 << 4,
};

struct file {
	struct named_record named;
	unsigned uses;
};

struct sought_file {
	struct named_record named;
	char *first_path;
	uint64_t count;
	bool is_found, is_search;
};

bool file_is_noise(const char *path)
{
	static const char *const starts[] = {"/proc/",
					     "/sys/",
					     "/dev/",
					     "/etc/ld.so.",
					     "/etc/ld-musl",
					     "/etc/localtime",
					     "/etc/locale.alias",
					     "/etc/nsswitch.conf",
					     "/var/run/nscd/",
					     "/run/nscd/",
					     "/usr/share/zoneinfo/",
					     "/etc/selinux/"};
	static const char *const parts[] = {"/locale/",      "/locale-langpack/", "/gconv/",
					    "/glibc-hwcaps", "/__pycache__",      ".so."};
	struct bytes text = bytes_of(path);

	for (size_t i = 0; i < ARRAY_LENGTH(starts); i++) {
		if (bytes_remove_prefix(&text, starts[i]))
			return strncmp(path, "/dev/shm/", strlen("/dev/shm/")) != 0;
	}
	for (size_t i = 0; i < ARRAY_LENGTH(parts); i++) {
		if (strstr(path, parts[i]))
			return true;
	}
	return bytes_remove_suffix(&text, ".so");
}

/* Noting */

static void note_change(struct files *files, const char *path, enum use use)
{
	struct file *file = path ? name_table_get(&files->changed, path, sizeof *file) : NULL;

	if (!file)
		return;
	if (use == USE_REMOVED)
		file->uses =
			file->uses & (USE_CREATED | USE_TEMPORARY) ? USE_TEMPORARY : USE_REMOVED;
	else if (file->uses & USE_REMOVED) /* It is there before and after. */
		file->uses = USE_WRITTEN;
	else if (!(file->uses & (USE_CREATED | USE_WRITTEN)))
		file->uses = file->uses & USE_TEMPORARY ? USE_CREATED : use;
}

static void note_read(struct files *files, const char *path)
{
	struct file *file;
	const struct file *changed = name_table_find(&files->changed, path);

	if (changed && changed->uses & USE_CREATED)
		return;
	if (file_is_noise(path))
		files->noise++;
	else if ((file = name_table_get(&files->read, path, sizeof *file)))
		file->uses = USE_READ;
}

static void note_open(struct files *files, const struct event *exit, const char *path)
{
	uint64_t flags = exit->thread->effects->flags;

	if (flags & (K_O_PATH | PER_ABI(exit->call, uint64_t, CONSTANT_O_DIRECTORY)))
		return;
	if (exit->call->made_file || (flags & K_O_CREAT && flags & K_O_EXCL))
		note_change(files, path, USE_CREATED);
	else if ((flags & K_O_ACCMODE) == K_O_RDONLY && !(flags & K_O_TRUNC))
		note_read(files, path);
	else if (strncmp(path, "/dev/", strlen("/dev/")) != 0 || !file_is_noise(path))
		note_change(files, path, USE_WRITTEN);
}

static void note_missing(struct files *files, const char *path)
{
	/* The loader also tries each folder of its path, and those for each kind of processor. */
	if (file_is_noise(path) &&
	    !(strncmp(base_name(path), "lib", 3) == 0 && strstr(base_name(path), ".so")))
		return;

	struct sought_file *sought =
		name_table_get(&files->sought, base_name(path), sizeof *sought);
	if (!sought)
		return;
	if (!sought->count++)
		sought->first_path = xstrdup(path);
	sought->is_search |= strcmp(sought->first_path, path) != 0;
}

void files_note_found(struct files *files, const char *path)
{
	struct sought_file *sought = name_table_find(&files->sought, base_name(path));

	if (sought)
		sought->is_found = true;
}

void files_note(struct files *files, const struct event *exit)
{
	const struct call *call = exit->call;
	const char *path = effects_last_name(exit);
	bool moves = call_has(call, CALL_CREATES) && call_takes(call, ARG_REMOVES);

	if (!path)
		return;
	if (call->error) {
		if (call->error == ENOENT && !call->cause && !call_takes(call, ARG_REMOVES))
			note_missing(files, path);
	} else if (call_has(call, CALL_OPENS)) {
		note_open(files, exit, path);
	} else if (moves) {
		/* Whether it has replaced a file is not known. */
		note_change(files, effects_name(exit, 0), USE_REMOVED);
		note_change(files, path, USE_WRITTEN);
	} else if (call_has(call, CALL_CREATES) || call_has(call, CALL_TRUNCATES) ||
		   call_takes(call, ARG_REMOVES)) {
		note_change(files, path,
			    call_has(call, CALL_CREATES)     ? USE_CREATED
			    : call_has(call, CALL_TRUNCATES) ? USE_WRITTEN
							     : USE_REMOVED);
	}
}

/* Writing */

static void write_use(struct fields out, void **sorted, enum use use, const char *key,
		      const char *title, bool is_full)
{
	AUTO_BUFFER struct buffer list = {0};

	for (struct file *file; (file = *sorted); sorted++) {
		if (file->uses & use)
			buffer_add(&list, &file->named.name, sizeof(char *));
	}

	const char **paths = (const char **)list.data;
	size_t count = list.length / sizeof(char *);
	if (count && !out.as_json) {
		fields_words(out, "%s: %zu\n", title, count);
		folders_write(out, paths, count,
			      is_full ? SIZE_MAX : SHOWN_FOLDERS + (use == USE_READ));
	}
	for (size_t i = 0; i < count && out.as_json; i++) {
		fields_begin_line(out, "overview_file");
		field_text(out, "use", JSON_ONLY, key);
		field_text(out, "path", JSON_ONLY, paths[i]);
		fields_end_line(out);
	}
}

static int latest_first(const void *left, const void *right)
{
	return -compare_records_by_age(left, right);
}

static void write_sought(struct fields out, const struct files *files, bool is_full)
{
	AUTO_FREE void **sorted = name_table_sort(&files->sought, latest_first);
	size_t count = 0;

	for (void **each = sorted; *each; each++) {
		const struct sought_file *sought = *each;

		if (sought->is_found || (count++ >= SHOWN_SOUGHT && !is_full))
			continue;
		fields_begin_line(out, "overview_file");
		field_choice(out, "use", "missing",
			     count == 1 ? "Looked for and never found, the latest first:\n  "
			     : is_full  ? "\n  "
					: ", ");
		field_text(out, "path", is_full && !sought->is_search ? "" : JSON_ONLY,
			   sought->first_path);
		field_text(out, "name", is_full && !sought->is_search ? JSON_ONLY : "",
			   sought->named.name);
		field_number(out, "count", JSON_ONLY, sought->count);
		if (out.as_json)
			fields_end_line(out);
	}
	if (count > SHOWN_SOUGHT && !is_full)
		fields_words(out, " and %zu more", count - SHOWN_SOUGHT);
	fields_words(out, "%s", count ? "\n" : "");
}

void files_write(struct fields out, const struct files *files, bool is_full)
{
	AUTO_FREE void **changed = name_table_sort(&files->changed, compare_records_by_name);
	AUTO_FREE void **read = name_table_sort(&files->read, compare_records_by_name);

	fields_words(out, "\n");
	write_use(out, changed, USE_CREATED, "created", "Files created", is_full);
	write_use(out, changed, USE_WRITTEN, "written", "Files written", is_full);
	write_use(out, changed, USE_REMOVED, "removed", "Files removed", is_full);
	write_use(out, changed, USE_TEMPORARY, "temporary", "Files created and removed again",
		  is_full);
	write_use(out, read, USE_READ, "read", "Files read", is_full);
	if (files->noise)
		fields_words(out,
			     "Set aside: %" PRIu64
			     " reads of libraries, locales, /proc and the like\n",
			     files->noise);
	write_sought(out, files, is_full);
	gaps_write_left_out(out, "uses of files",
			    files->changed.refusals + files->read.refusals +
				    files->sought.refusals);
}

void files_release(struct files *files)
{
	MAP_FOR_EACH(&files->sought.records, struct sought_file, sought)
		free(sought->first_path);
	name_table_release(&files->changed);
	name_table_release(&files->read);
	name_table_release(&files->sought);
}
