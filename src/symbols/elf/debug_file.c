#include "symbols/elf/debug_file.h"

#include "base/files.h"
#include "symbols/elf/debuginfod.h"
#include "symbols/locate.h"

#include <lzma.h>
#include <unistd.h>

#define DEBUG_DIRECTORY "/usr/lib/debug"
#define CHECKSUM_SIZE_LIMIT (UINT64_C(2) << 30)

/* How to know the right file: by its build id or, without one, by its CRC. */
struct wanted {
	struct build_id id;
	uint32_t crc;
};

static bool has_crc(const struct image *image, int fd, uint32_t wanted)
{
	uint8_t block[65536];
	uint32_t crc = 0;
	ssize_t length;

	/* A sparse file can be of any size, and any file can grow. */
	if (image->file_size > min_u64(CHECKSUM_SIZE_LIMIT, image->budget.limit))
		return false;
	for (off_t at = 0;
	     (uint64_t)at < image->file_size && (length = pread(fd, block, sizeof block, at)) > 0;
	     at += length)
		crc = lzma_crc32(block, (size_t)length, crc);
	return crc == wanted;
}

/* Takes FD over. */
static bool try_fd(int fd, const struct wanted *wanted, struct debug_file *file)
{
	struct image *image = fd < 0 ? NULL : image_from_fd(fd);

	if (image && (wanted->id.length ? build_id_equal(&image->build_id, &wanted->id)
					: has_crc(image, fd, wanted->crc))) {
		file->image = image;
		file->fd = fd;
		return true;
	}
	image_free(image);
	close_variable(&fd);
	return false;
}

/* Only the administrator puts files there. */
static bool is_installed(const char *path)
{
	return strncmp(path, DEBUG_DIRECTORY "/", strlen(DEBUG_DIRECTORY "/")) == 0 &&
	       !strstr(path, "/../");
}

/* A process in a container must not choose among the files outside it. */
static int open_in_our_root(pid_t tid, const char *path)
{
	if (is_installed(path))
		return locate_open_trusted(path);
	return locate_shares_mounts(tid) ? locate_open_path(tid, ROUTE_OUR_ROOT, path) : -1;
}

/* Tries file->path, and empties it if that is not the file. */
static bool try_path(const struct debug_search *search, const struct wanted *wanted,
		     struct debug_file *file)
{
	const char *path = buffer_string(&file->path);

	if (try_fd(open_in_our_root(search->tid, path), wanted, file) ||
	    try_fd(locate_open_path(search->tid, ROUTE_THEIR_ROOT, path), wanted, file))
		return true;
	file->path.length = 0;
	return false;
}

static bool try_build_id(const struct debug_search *search, const struct wanted *wanted,
			 struct debug_file *file)
{
	if (!wanted->id.length)
		return false;
	buffer_add_text(&file->path, DEBUG_DIRECTORY "/.build-id/");
	for (size_t i = 0; i < wanted->id.length; i++) {
		buffer_add_digits(&file->path, wanted->id.bytes[i], 16, 2, '0');
		buffer_add_text(&file->path, i == 0 ? "/" : "");
	}
	buffer_add_text(&file->path, ".debug");
	return try_path(search, wanted, file);
}

static void try_debuginfod(struct debug_search *search, const struct wanted *wanted,
			   struct debug_file *file)
{
	if (!search->debuginfod || !wanted->id.length)
		return;

	const char *path = debuginfod_path(search->debuginfod, &wanted->id);
	if (!path)
		search->awaited = wanted->id;
	else if (try_fd(locate_open_trusted(path), wanted, file))
		buffer_add_text(&file->path, path);
}

static void add_folder_of(struct buffer *text, const char *path)
{
	const char *slash = strrchr(path, '/');

	buffer_add(text, path, slash ? (size_t)(slash + 1 - path) : 0);
}

/* A link is a name, a NUL, and then what the file is known by. */
static const char *read_link(struct image *image, const char *section, struct bytes *rest)
{
	GElf_Shdr header;
	Elf_Data *link = image_section_data(image, image_section(image, section, &header));
	const uint8_t *end = link ? memchr(link->d_buf, '\0', link->d_size) : NULL;

	if (!end)
		return NULL;
	*rest = (struct bytes){end + 1, link->d_size - strlen(link->d_buf) - 1};
	return link->d_buf;
}

static bool try_debug_link(const struct debug_search *search, struct image *image, const char *path,
			   struct debug_file *file)
{
	static const struct {
		const char *before, *after;
	} places[] = {{"", ""}, {"", ".debug/"}, {DEBUG_DIRECTORY, ""}};
	struct wanted wanted = {.id = image->build_id};
	struct bytes rest;
	const char *name = read_link(image, ".gnu_debuglink", &rest);

	if (!name || strchr(name, '/') || rest.length < sizeof wanted.crc || path[0] != '/')
		return false;
	memcpy(&wanted.crc, rest.data + rest.length - sizeof wanted.crc, sizeof wanted.crc);
	for (size_t i = 0; i < ARRAY_LENGTH(places); i++) {
		buffer_add_text(&file->path, places[i].before);
		add_folder_of(&file->path, path);
		buffer_printf(&file->path, "%s%s", places[i].after, name);
		/* A debug file elsewhere may have the name of the module itself. */
		if (strcmp(buffer_string(&file->path), path) == 0)
			file->path.length = 0;
		else if (try_path(search, &wanted, file))
			return true;
	}
	return false;
}

struct debug_file debug_file_find(struct debug_search *search, struct image *image,
				  const char *path)
{
	const struct wanted wanted = {.id = image->build_id};
	struct debug_file file = {.fd = -1};

	if (!try_build_id(search, &wanted, &file) && !try_debug_link(search, image, path, &file))
		try_debuginfod(search, &wanted, &file);
	return file;
}

struct debug_file debug_file_find_shared(struct debug_search *search, struct image *image,
					 const char *path)
{
	struct debug_file file = {.fd = -1};
	struct wanted wanted = {0};
	struct bytes id;
	const char *name = read_link(image, ".gnu_debugaltlink", &id);

	if (!name || !id.length || id.length > BUILD_ID_LIMIT)
		return file;
	wanted.id.length = (uint32_t)id.length;
	memcpy(wanted.id.bytes, id.data, id.length);

	if (name[0] != '/')
		add_folder_of(&file.path, path);
	buffer_add_text(&file.path, name);
	if (!try_path(search, &wanted, &file) && !try_build_id(search, &wanted, &file))
		try_debuginfod(search, &wanted, &file);
	return file;
}

void debug_file_close(struct debug_file *file)
{
	if (file->image)
		image_finish_reading(file->image);
	close_variable(&file->fd);
	buffer_release(&file->path);
}
