#include "symbols/sdt/catalog.h"

#include "base/diagnostics.h"
#include "base/files.h"
#include "base/memory.h"
#include "symbols/elf/debug_file.h"
#include "symbols/sdt/notes.h"
#include "symbols/sdt/symbols.h"

#define REMEMBERED_FILE_LIMIT 4096

void sdt_catalog_init(struct sdt_catalog *catalog, const struct marker_pattern *patterns,
		      size_t pattern_count)
{
	*catalog = (struct sdt_catalog){.patterns = patterns,
					.pattern_count = pattern_count,
					.matched = xcalloc(pattern_count, sizeof(bool))};
}

static void free_file(void *pointer)
{
	struct sdt_file *file = pointer;

	for (size_t i = 0; i < file->marker_count; i++)
		free(file->markers[i].name);
	free(file->markers);
	free(file->operands);
	free(file->shown_path);
	free(file);
}

void sdt_catalog_release(struct sdt_catalog *catalog)
{
	map_release(&catalog->with_markers, free_file);
	map_release(&catalog->without_markers, free_file);
	free(catalog->matched);
}

void sdt_marker_complain(const struct sdt_file *file, struct sdt_marker *marker, const char *reason)
{
	AUTO_FREE char *name = sdt_escape(marker->name);

	if (!marker->complained_of)
		say("%s: marker %s is not traced: %s", file->shown_path, name, reason);
	marker->complained_of = true;
}

void sdt_catalog_report_unmatched(const struct sdt_catalog *catalog)
{
	/* No file was looked at, and the user has been told why. */
	if (!catalog->with_markers.count && !catalog->without_markers.count)
		return;
	for (size_t i = 0; i < catalog->pattern_count; i++) {
		if (!catalog->matched[i])
			say("--usdt pattern '%s' matched no marker", catalog->patterns[i].glob);
	}
}

/* Of several patterns, the last that has types gives them. */
static const struct marker_pattern *match(struct sdt_catalog *catalog, const char *name)
{
	const struct marker_pattern *chosen = NULL;

	for (size_t i = 0; i < catalog->pattern_count; i++) {
		const struct marker_pattern *pattern = &catalog->patterns[i];

		if (!marker_pattern_matches(pattern, name))
			continue;
		catalog->matched[i] = true;
		if (!chosen || pattern->type_count)
			chosen = pattern;
	}
	return chosen;
}

static const GElf_Phdr *segment_at(const struct image *image, uint64_t address, uint32_t flag)
{
	for (size_t i = 0; i < image->segment_count; i++) {
		const GElf_Phdr *segment = &image->segments[i];

		if (segment->p_type == PT_LOAD && (segment->p_flags & flag) &&
		    address - segment->p_vaddr < segment->p_memsz)
			return segment;
	}
	return NULL;
}

/* Returns why the marker cannot be used, or NULL. */
static const char *place(struct sdt_marker *marker, const struct image *image)
{
	const GElf_Phdr *code = segment_at(image, marker->address, PF_X);
	const GElf_Phdr *data = segment_at(image, marker->semaphore, PF_W);

	if (!code)
		return "its note is malformed: the address is not in the code";
	marker->offset = code->p_offset + (marker->address - code->p_vaddr);
	if (!marker->semaphore)
		return NULL;
	if (!data || data != segment_at(image, marker->semaphore + 1, PF_W))
		return "its note is malformed: the semaphore is not in the data";
	marker->data_address = data->p_vaddr;
	marker->data_offset = data->p_offset;
	return NULL;
}

static void resolve_symbols(struct sdt_file *file, size_t operand_count, struct image *image,
			    const struct mapped_file *mapped)
{
	struct debug_search search = {.tid = mapped->tid};
	struct debug_file debug = {.fd = -1};
	GElf_Shdr header;
	size_t plain = 0;

	while (plain < operand_count && !file->operands[plain].symbol.length)
		plain++;
	if (plain == operand_count)
		return;
	if (!image_section(image, ".symtab", &header))
		debug = debug_file_find(&search, image, mapped->path);
	sdt_resolve_symbols(image, debug.image, file->operands, operand_count);
	debug_file_close(&debug);
	image_free(debug.image);
}

static void read_markers(struct sdt_catalog *catalog, struct sdt_file *file, struct image *image,
			 const struct mapped_file *mapped)
{
	struct sdt_notes notes = sdt_notes_read(image);
	size_t operand_count = 0;

	sdt_notes_complain(&notes, file->shown_path);
	file->markers = xcalloc(notes.count, sizeof *file->markers);
	file->operands = xcalloc(notes.count * MARKER_MAX_ARGS, sizeof *file->operands);
	for (const struct sdt_note *note = notes.items; note != notes.items + notes.count; note++) {
		const struct marker_pattern *pattern = match(catalog, note->name);
		if (!pattern)
			continue;

		struct sdt_operand *operands = file->operands + operand_count;
		struct sdt_marker marker = {.name = note->name,
					    .address = note->address,
					    .semaphore = note->semaphore,
					    .operands = operands,
					    .types = pattern->types,
					    .word_size = sdt_word_size(image)};
		const char *obstacle = place(&marker, image);
		if (obstacle) {
			sdt_marker_complain(file, &marker, obstacle);
			continue;
		}
		marker.name = xstrdup(note->name);
		marker.operand_count = min_u64(
			sdt_parse_operands(image, note->arguments, operands, MARKER_MAX_ARGS),
			MARKER_MAX_ARGS);
		operand_count += marker.operand_count;
		file->markers[file->marker_count++] = marker;
	}
	resolve_symbols(file, operand_count, image, mapped);
	sdt_notes_release(&notes);
}

static struct sdt_file *read_new_file(struct sdt_catalog *catalog, const struct mapped_file *mapped,
				      const struct file_location *location)
{
	struct sdt_file *file = xcalloc(1, sizeof *file);
	AUTO_CLOSE int fd = locate_open(mapped, location);
	struct image *image = fd < 0 ? NULL : image_from_fd(fd);

	file->version = location->version;
	file->shown_path = sdt_escape(mapped->path);
	if (image)
		read_markers(catalog, file, image, mapped);
	else if (fd < 0)
		sdt_complain_of_unreadable(mapped);
	image_free(image);
	return file;
}

/* Steps over other files with the same hash. Leaves *KEY at a free one if it finds nothing. */
static struct sdt_file *find(const struct map *files, const struct file_version *version,
			     uint64_t *key)
{
	struct sdt_file *file;

	*key = version->inode ^ version->changed_ns;
	while ((file = map_get(files, *key)) &&
	       memcmp(&file->version, version, sizeof *version) != 0)
		++*key;
	return file;
}

struct sdt_file *sdt_catalog_look_up(struct sdt_catalog *catalog, const struct mapped_file *mapped)
{
	struct file_location location = locate_file(mapped);
	uint64_t key_with, key_without;
	struct sdt_file *file = find(&catalog->with_markers, &location.version, &key_with);

	if (catalog->without_markers.count >= REMEMBERED_FILE_LIMIT)
		map_release(&catalog->without_markers, free_file);
	if (file || find(&catalog->without_markers, &location.version, &key_without))
		return file;

	file = read_new_file(catalog, mapped, &location);
	if (file->marker_count) {
		map_put(&catalog->with_markers, key_with, file);
		return file;
	}
	map_put(&catalog->without_markers, key_without, file);
	return NULL;
}
