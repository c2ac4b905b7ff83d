#include "proc/maps.h"

#include "base/files.h"
#include "proc/entry.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>

/* The kernel's struct procmap_query, which the installed headers may be too old to have. */
struct map_query {
	uint64_t size, flags, address;
	uint64_t start, end, permissions, page_size, offset, inode;
	uint32_t device_major, device_minor;
	uint32_t name_size, build_id_size;
	uint64_t name, build_id;
};

#define MAP_QUERY _IOWR('f', 17, struct map_query)
#define MAP_QUERY_EXECUTABLE 4

bool region_equal(const struct region *a, const struct region *b)
{
	return a->start == b->start && a->end == b->end && a->offset == b->offset &&
	       a->device == b->device && a->inode == b->inode && a->executable == b->executable;
}

int maps_open(pid_t tid)
{
	return proc_open(tid, "maps", O_RDONLY);
}

int maps_query(int fd, remote_ptr address, struct region *region, struct buffer *name)
{
	/* Asking for the build id too would make this nine times as slow. */
	struct map_query query = {.size = sizeof query, .address = address};

	if (name) {
		name->length = 0;
		query.name = (uintptr_t)memset(buffer_reserve(name, PATH_MAX), 0, PATH_MAX);
		query.name_size = PATH_MAX;
	}
	if (ioctl(fd, MAP_QUERY, &query) < 0)
		return -errno;
	if (name && query.name_size)
		name->length = query.name_size - 1;
	region->start = query.start;
	region->end = query.end;
	region->offset = query.offset;
	region->device = makedev(query.device_major, query.device_minor);
	region->inode = query.inode;
	region->executable = query.permissions & MAP_QUERY_EXECUTABLE;
	return 0;
}

static const char *next_line(const char *line)
{
	line = strchrnul(line, '\n');
	return line + (*line == '\n');
}

/* Also steps over the separator that follows. */
static uint64_t take_number(const char **text, int base)
{
	char *end;
	uint64_t value = strtoull(*text, &end, base);

	*text = end + (*end != '\0' && *end != '\n');
	return value;
}

/* Parses "START-END rwxp OFFSET MAJOR:MINOR INODE NAME" and returns where the name is. */
static const char *parse_line(const char *text, struct region *region)
{
	region->start = take_number(&text, 16);
	region->end = take_number(&text, 16);
	size_t permissions = strcspn(text, " \n");
	region->executable = memchr(text, 'x', permissions);
	region->writable = memchr(text, 'w', permissions);
	region->shared = memchr(text, 's', permissions);
	text += permissions;
	region->offset = take_number(&text, 16);
	unsigned device_major = (unsigned)take_number(&text, 16);
	region->device = makedev(device_major, (unsigned)take_number(&text, 16));
	region->inode = take_number(&text, 10);
	return text + strspn(text, " ");
}

static void copy_name(const char *text, struct buffer *name)
{
	static const char newline[] = "\\012";

	for (name->length = 0; *text && *text != '\n';) {
		bool escaped = strncmp(text, newline, strlen(newline)) == 0;

		buffer_add(name, escaped ? "\n" : text, 1);
		text += escaped ? strlen(newline) : 1;
	}
}

bool maps_next(const char **cursor, struct region *region, struct buffer *name)
{
	if (!**cursor)
		return false;
	copy_name(parse_line(*cursor, region), name);
	*cursor = next_line(*cursor);
	return true;
}

bool maps_search(struct buffer *listing, remote_ptr address, struct region *region,
		 struct buffer *name)
{
	const char *candidate = NULL;

	for (const char *line = buffer_string(listing);
	     *line && strtoull(line, NULL, 16) <= address; line = next_line(line))
		candidate = line;
	if (!candidate)
		return false;

	const char *text = parse_line(candidate, region);
	if (name)
		copy_name(text, name);
	return address < region->end;
}

bool maps_find(pid_t tid, remote_ptr address, struct region *region, struct buffer *name)
{
	AUTO_BUFFER struct buffer listing = {0};
	AUTO_CLOSE int fd = maps_open(tid);
	int error = maps_query(fd, address, region, name);

	if (!error || error == -ENOENT)
		return !error;
	proc_read(tid, "maps", &listing);
	return maps_search(&listing, address, region, name);
}

static remote_ptr nearest_of_file(struct buffer *listing, const struct region *region, bool code)
{
	remote_ptr nearest = 0;

	for (const char *line = buffer_string(listing); *line; line = next_line(line)) {
		struct region other;

		parse_line(line, &other);
		if (other.start > region->start)
			break;
		if (other.inode == region->inode && other.device == region->device &&
		    (code ? other.executable : !other.offset))
			nearest = other.start;
	}
	return nearest;
}

remote_ptr maps_file_start(struct buffer *listing, const struct region *region)
{
	return nearest_of_file(listing, region, false);
}

remote_ptr maps_file_code(struct buffer *listing, const struct region *region)
{
	return nearest_of_file(listing, region, true);
}
