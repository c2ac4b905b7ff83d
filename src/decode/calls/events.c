/* --decode-more: what is read from inotify, fanotify and signalfd descriptors. */
#include "decode/arrays.h"
#include "decode/buffers.h"
#include "generated/io.h"
#include "generated/notify.h"

static bool has_name(struct bytes path, const char *name)
{
	return path.length == strlen(name) && memcmp(path.data, name, path.length) == 0;
}

/* NULL for any other descriptor. */
static const struct type *event_type(struct decoder *d, uint64_t fd)
{
	struct bytes path;

	if ((int32_t)fd < 0 || !d->source->fact(d->source, FACT_FD_PATH, fd, &path))
		return NULL;
	if (has_name(path, "anon_inode:inotify"))
		return TYPE(d, inotify_event);
	if (has_name(path, "anon_inode:[fanotify]"))
		return TYPE(d, fanotify_event_metadata);
	return has_name(path, "anon_inode:[signalfd]") ? TYPE(d, signalfd_siginfo) : NULL;
}

/* Returns its whole size. */
static uint64_t decode_event(struct decoder *d, const struct type *type, remote_ptr address,
			     struct bytes event)
{
	uint64_t name_size =
		type == TYPE(d, inotify_event) ? FIELD(d, event, inotify_event, len) : 0;

	emit_begin(d->out, GROUP_STRUCT);
	decode_fields(d, type, event);
	if (name_size) {
		emit_key(d->out, "name");
		decode_string(d, address + type->size, name_size);
	}
	emit_end(d->out);
	if (type == TYPE(d, fanotify_event_metadata))
		return max_u64(FIELD(d, event, fanotify_event_metadata, event_len), type->size);
	return type->size + name_size;
}

void decode_read_events(struct decoder *d, remote_ptr address, uint64_t fd, uint64_t length)
{
	const struct type *type = length && !d->options->opaque ? event_type(d, fd) : NULL;
	uint64_t most = d->options->abbreviate ? d->options->string_limit : NO_LIMIT;
	struct fetched event;

	if (!type || length < type->size) {
		decode_buffer(d, address, length, 0);
		return;
	}
	emit_begin(d->out, GROUP_ARRAY);
	for (uint64_t offset = 0; offset + type->size <= length && admit_element(d); most--) {
		if (!most) {
			emit_mark(d->out, MARK_MORE);
			break;
		}
		if (!fetch_bytes(d, address + offset, type->size, &event)) {
			emit_fault(d->out, address + offset);
			break;
		}
		offset += decode_event(d, type, address + offset, event.bytes);
	}
	emit_end(d->out);
}
