#include "filter/call_files.h"

#include "base/paths.h"
#include "decode/decode.h"

struct file_search {
	struct operand_visitor operands;
	struct file_visitor *visitor;
	struct source *source;
};

static bool look_up_path(struct source *source, enum fact_kind kind, int key, struct bytes *path)
{
	if (!source->fact(source, kind, (uint64_t)key, path))
		return false;
	if (!bytes_remove_suffix(&(struct bytes){path->data, path->length}, DELETED_MARK))
		return true;

	/* That question ends the life of the first answer. */
	bool is_name = source->fact(source, FACT_NAMED_DELETED,
				    (uint32_t)(kind == FACT_CWD ? WORKING_DIRECTORY : key), path);
	return source->fact(source, kind, (uint64_t)key, path) &&
	       (is_name || bytes_remove_suffix(path, DELETED_MARK));
}

bool descriptor_path(struct source *source, int fd, struct bytes *path)
{
	return look_up_path(source, FACT_FD_PATH, fd, path);
}

static bool visit_descriptor(struct operand_visitor *operands, int fd)
{
	struct file_search *search = CONTAINER_OF(operands, struct file_search, operands);
	struct bytes path;

	return descriptor_path(search->source, fd, &path) &&
	       search->visitor->file(search->visitor, path, fd);
}

static bool visit_name(struct operand_visitor *operands, int directory, struct bytes name)
{
	struct file_search *search = CONTAINER_OF(operands, struct file_search, operands);
	AUTO_BUFFER struct buffer path = {0};
	struct bytes base;

	if (*name.data != '/') {
		bool known = directory == WORKING_DIRECTORY
				     ? look_up_path(search->source, FACT_CWD, 0, &base)
				     : directory >= 0 &&
					       descriptor_path(search->source, directory, &base);

		if (!known)
			return search->visitor->file(search->visitor, name, -1);
		buffer_add(&path, base.data, base.length);
	}
	path_append(&path, name);
	return search->visitor->file(search->visitor, buffer_bytes(&path), -1);
}

bool call_visit_files(const struct event *entry, struct file_visitor *visitor)
{
	struct file_search search = {
		{.descriptor = visit_descriptor, .name = visit_name}, visitor, entry->source};

	return decode_operands(entry, &search.operands);
}
