#include "model/descriptors.h"

#include "base/memory.h"

#include <stdlib.h>

struct open_file *open_file_new(void)
{
	return open_file_hold(xcalloc(1, sizeof(struct open_file)));
}

struct open_file *open_file_hold(struct open_file *file)
{
	if (file)
		file->references++;
	return file;
}

void open_file_drop(struct open_file *file)
{
	if (!file || --file->references)
		return;
	free(file->name);
	free(file->local);
	free(file->remote);
	free(file);
}

static void free_descriptor(void *pointer)
{
	struct descriptor *descriptor = pointer;

	if (descriptor)
		open_file_drop(descriptor->file);
	free(descriptor);
}

static void add(struct descriptor_table *table, struct descriptor descriptor)
{
	struct descriptor *copy = xcalloc(1, sizeof *copy);

	*copy = descriptor;
	map_put(&table->by_fd, (uint32_t)descriptor.fd, copy);
}

struct descriptor_table *descriptors_copy(const struct descriptor_table *original, bool for_child)
{
	struct descriptor_table *table = xcalloc(1, sizeof *table);

	table->references = 1;
	if (!original)
		return table;
	MAP_FOR_EACH(&original->by_fd, struct descriptor, each)
		add(table, (struct descriptor){each->fd, each->closes_on_exec,
					       each->is_inherited || for_child,
					       open_file_hold(each->file)});
	return table;
}

void descriptors_drop(struct descriptor_table *table)
{
	if (!table || --table->references)
		return;
	map_release(&table->by_fd, free_descriptor);
	free(table);
}

void descriptors_put(struct descriptor_table *table, int fd, struct open_file *file,
		     bool closes_on_exec)
{
	descriptors_close(table, fd);
	add(table, (struct descriptor){fd, closes_on_exec, false, file});
}

void descriptors_close(struct descriptor_table *table, int fd)
{
	free_descriptor(map_remove(&table->by_fd, (uint32_t)fd));
}

static bool is_in_range(const struct descriptor *descriptor, uint32_t first, uint32_t last)
{
	return (uint32_t)descriptor->fd >= first && (uint32_t)descriptor->fd <= last;
}

void descriptors_mark_range(struct descriptor_table *table, uint32_t first, uint32_t last)
{
	MAP_FOR_EACH(&table->by_fd, struct descriptor, each)
		each->closes_on_exec |= is_in_range(each, first, last);
}

void descriptors_close_range(struct descriptor_table *table, uint32_t first, uint32_t last,
			     bool only_marked)
{
	AUTO_FREE int *fds = xcalloc(table->by_fd.count + 1, sizeof *fds);
	size_t count = 0;

	MAP_FOR_EACH(&table->by_fd, struct descriptor, each) {
		if (is_in_range(each, first, last) && (each->closes_on_exec || !only_marked))
			fds[count++] = each->fd;
	}
	while (count)
		descriptors_close(table, fds[--count]);
}
