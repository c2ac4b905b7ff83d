#include "base/paths.h"

bool path_take_component(struct bytes *rest, struct bytes *component)
{
	size_t start = 0;

	while (start < rest->length && rest->data[start] == '/')
		start++;
	if (start == rest->length)
		return false;

	const uint8_t *slash = memchr(rest->data + start, '/', rest->length - start);
	size_t end = slash ? (size_t)(slash - rest->data) : rest->length;

	*component = (struct bytes){rest->data + start, end - start};
	*rest = (struct bytes){rest->data + end, rest->length - end};
	return true;
}

void path_append(struct buffer *path, struct bytes name)
{
	if (path->length == 1)
		path->length = 0;
	for (struct bytes part; path_take_component(&name, &part);) {
		if (part.length == 2 && memcmp(part.data, "..", 2) == 0) {
			while (path->length && path->data[--path->length] != '/')
				continue;
		} else if (part.length != 1 || *part.data != '.') {
			buffer_add_char(path, '/');
			buffer_add(path, part.data, part.length);
		}
	}
	if (!path->length)
		buffer_add_char(path, '/');
}
