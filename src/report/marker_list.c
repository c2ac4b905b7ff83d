#include "report/marker_list.h"

#include "base/diagnostics.h"
#include "base/files.h"
#include "base/memory.h"
#include "emit/fields.h"
#include "emit/spelling.h"
#include "proc/entry.h"
#include "symbols/sdt/notes.h"

#include <errno.h>
#include <unistd.h>

#define NAME_COLUMN_LIMIT 60
#define PID_DIGIT_LIMIT 9

struct listing {
	const struct marker_list_options *options;
	struct output *output;
	bool names_files;
	bool failed;
	bool missed_a_file;
	size_t count;
};

static bool is_wanted(const struct listing *listing, const struct sdt_note *note)
{
	for (size_t i = 0; i < listing->options->pattern_count; i++) {
		if (marker_pattern_matches(&listing->options->patterns[i], note->name))
			return true;
	}
	return !listing->options->pattern_count;
}

static void describe_note(struct fields out, const struct sdt_note *note, const char *path,
			  bool names_file, size_t width)
{
	fields_begin_line(out, "marker_site");
	field_text(out, "name", JSON_ONLY, note->name);
	field_text(out, "file", JSON_ONLY, path);
	field_hex(out, "address", JSON_ONLY, note->address);
	if (field_begin(out, "semaphore", JSON_ONLY))
		buffer_add_text(out.to, note->semaphore ? "true" : "false");
	else
		spell_word(out.to, note->name);
	fields_words(out, "%*s  %-9s  ", (int)(width - min_u64(strlen(note->name), width)), "",
		     note->semaphore ? "semaphore" : "-");
	field_text(out, "arguments", "(", note->arguments);
	fields_words(out, ")");
	if (names_file && !out.as_json)
		field_text(out, NULL, "  in ", path);
	fields_end_line(out);
}

static void list_image(struct listing *listing, struct image *image, const char *path)
{
	struct sdt_notes notes = sdt_notes_read(image);
	AUTO_FREE char *shown_path = sdt_escape(path);
	struct fields out = {&listing->output->pending, listing->options->as_json};
	size_t width = 0;

	for (size_t i = 0; i < notes.count; i++) {
		if (is_wanted(listing, &notes.items[i]))
			width = max_u64(width,
					min_u64(strlen(notes.items[i].name), NAME_COLUMN_LIMIT));
	}
	for (size_t i = 0; i < notes.count; i++) {
		if (!is_wanted(listing, &notes.items[i]))
			continue;
		describe_note(out, &notes.items[i], path, listing->names_files, width);
		listing->count++;
	}
	output_flush(listing->output);
	sdt_notes_complain(&notes, shown_path);
	listing->failed |= notes.problem != NULL;
	sdt_notes_release(&notes);
	image_free(image);
}

static void list_file(struct listing *listing, const char *path)
{
	if (access(path, R_OK) < 0)
		die_error(errno, "Can't open '%s'", path);

	AUTO_CLOSE int fd = locate_open_trusted(path);
	struct image *image = fd < 0 ? NULL : image_from_fd(fd);
	if (!image)
		die("%s: not an ELF file", path);
	list_image(listing, image, path);
}

static void list_mapped_file(struct listing *listing, const struct mapped_file *mapped)
{
	struct file_location location = locate_file(mapped);
	AUTO_CLOSE int fd = locate_open(mapped, &location);
	struct image *image = fd < 0 ? NULL : image_from_fd(fd);

	if (image) {
		list_image(listing, image, mapped->path);
	} else if (fd < 0) {
		sdt_complain_of_unreadable(mapped);
		listing->missed_a_file = true;
	}
}

static void list_process(struct listing *listing, pid_t pid)
{
	AUTO_BUFFER struct buffer maps = {0};
	AUTO_BUFFER struct buffer path = {0};
	struct region region, previous = {0};
	int error = proc_read(pid, "maps", &maps);

	if (error < 0)
		die_error(error == -ENOENT ? ESRCH : -error, "Can't list the markers of process %d",
			  pid);
	listing->names_files = true;
	for (const char *line = buffer_string(&maps); maps_next(&line, &region, &path);) {
		if (!region.executable || region.shared || !region.inode ||
		    (region.inode == previous.inode && region.device == previous.device))
			continue;
		list_mapped_file(listing,
				 &(struct mapped_file){pid, &region, buffer_string(&path)});
		previous = region;
	}
}

bool marker_list_print(const char *target, const struct marker_list_options *options,
		       struct output *output)
{
	struct listing listing = {.options = options, .output = output};
	size_t digits = strspn(target, "0123456789");

	if (digits && digits <= PID_DIGIT_LIMIT && !target[digits] && access(target, F_OK) < 0)
		list_process(&listing, (pid_t)strtol(target, NULL, 10));
	else
		list_file(&listing, target);
	if (!listing.count && !listing.failed && !listing.missed_a_file)
		say("%s: no markers%s", target, options->pattern_count ? " match" : "");
	return !listing.failed && !output->failed;
}
