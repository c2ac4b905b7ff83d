#include "model/call_files.h"

#include "base/paths.h"
#include "decode/decode.h"
#include "model/addresses.h"

struct file_search {
	struct operand_visitor operands;
	struct file_visitor *visitor;
	struct source *source;
	bool is_operation;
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

	if (search->visitor->only_names)
		return false;
	if (fd >= FIXED_FILE && search->is_operation)
		return search->visitor->file(search->visitor, bytes_of("(fixed files of io_uring)"),
					     fd);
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
	struct file_search search = {{.descriptor = visit_descriptor, .name = visit_name},
				     visitor,
				     entry->source,
				     entry->call->operation_id};

	AUTO_BUFFER struct buffer address = {0};

	if (entry->kind == EVENT_CALL_ENTRY && call_address(entry, &address) &&
	    address_is_path(buffer_string(&address)) &&
	    visit_name(&search.operands, WORKING_DIRECTORY, buffer_bytes(&address)))
		return true;
	return decode_operands(entry, &search.operands);
}

void descriptor_describe(struct source *source, int fd, struct bytes path, unsigned fd_details,
			 struct buffer *name)
{
	size_t start = name->length;
	struct bytes detail;

	buffer_add(name, path.data, path.length);
	if (fd < 0)
		return;
	if (bytes_remove_prefix(&path, "socket:[")) {
		if (!(fd_details & FD_DETAIL_SOCKET) ||
		    !source->fact(source, FACT_SOCKET_ENDS, (uint32_t)fd, &detail))
			return;

		size_t ends = strnlen((const char *)detail.data, detail.length);
		name->length = start;
		buffer_add(name, detail.data, ends);
		if (ends + 1 < detail.length) {
			size_t is_abstract = !detail.data[ends + 1];

			buffer_printf(name, ",%s\"%.*s\"", is_abstract ? "@" : "",
				      (int)(detail.length - ends - 1 - is_abstract),
				      detail.data + ends + 1 + is_abstract);
		}
		buffer_add_char(name, ']');
	} else if (fd_details & FD_DETAIL_DEVICE && bytes_remove_prefix(&path, "/dev/") &&
		   source->fact(source, FACT_FD_DEVICE, (uint32_t)fd, &detail)) {
		buffer_printf(name, "<%.*s>", (int)detail.length, detail.data);
	}
}
