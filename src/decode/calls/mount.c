/* statmount and listmount. */
#include "generated/mount.h"

#include "decode/arrays.h"
#include "decode/buffers.h"
#include "decode/padded.h"

/* Far more than a mount's paths and options come to. */
#define LARGEST_STRING_TABLE (1 << 20)

/* The request begins with its own size, which is shown even if nothing else can be. */
static void decode_request(struct decoder *d, const struct type *type, remote_ptr address)
{
	struct fetched request;

	if (!fetch_or_emit_address(d, address, sizeof(uint32_t), &request))
		return;

	uint64_t size = FIELD(d, request.bytes, statmount_request, size);
	bool is_valid = size >= K_MNT_ID_REQ_SIZE_VER0;

	if (is_valid && fetch_bytes(d, address, min_u64(size, type->size), &request)) {
		decode_versioned(d, type, address, size);
		return;
	}
	emit_begin(d->out, GROUP_STRUCT);
	emit_key(d->out, "size");
	emit_unsigned(d->out, size);
	if (is_valid)
		emit_mark(d->out, MARK_UNREADABLE);
	emit_end(d->out);
}

void decode_statmount_request(struct decoder *d, remote_ptr address)
{
	decode_request(d, TYPE(d, statmount_request), address);
}

void decode_listmount_request(struct decoder *d, remote_ptr address)
{
	decode_request(d, TYPE(d, listmount_request), address);
}

/* Leaves the strings in d->saved_bytes, for the hooks of the fields that point into them. */
static void fetch_strings(struct decoder *d, remote_ptr address, uint64_t size)
{
	size_t length = min_u64(size, LARGEST_STRING_TABLE);

	if (fetch(d, address, buffer_reserve(&d->saved_bytes, length), length))
		d->saved_bytes.length = length;
}

void decode_statmount(struct decoder *d, remote_ptr address, uint64_t room)
{
	size_t fixed_size = SIZE(d, statmount);
	struct fetched fixed;

	if (room < sizeof(uint32_t) || !fetch_padded(d, address, room, fixed_size, &fixed)) {
		emit_unread(d->out, address);
		return;
	}

	uint64_t size = FIELD(d, fixed.bytes, statmount, size);
	if (size > fixed_size && size <= room)
		fetch_strings(d, address + fixed_size, size - fixed_size);
	decode_in_place(d, TYPE(d, statmount), fixed.bytes);
}

static struct bytes strings_from(const struct decoder *d, uint64_t offset)
{
	return slice(buffer_bytes(&d->saved_bytes), offset, SIZE_MAX);
}

void decode_mount_string(struct decoder *d, uint64_t offset)
{
	if (offset >= d->saved_bytes.length) {
		emit_hex(d->out, offset);
		return;
	}

	struct bytes rest = strings_from(d, offset);
	struct bytes text = before_nul(rest);
	bool is_cut = text.length == rest.length;

	emit_string(d->out, slice(text, 0, rest.length - 1), is_cut ? STRING_CUT : 0);
}

void decode_mount_strings(struct decoder *d, uint64_t offset, uint64_t count)
{
	if (offset >= d->saved_bytes.length) {
		emit_hex(d->out, offset);
		return;
	}

	emit_begin(d->out, GROUP_ARRAY);
	for (uint64_t i = 0; i < count && admit_element(d); i++) {
		if (offset >= d->saved_bytes.length) {
			emit_mark(d->out, MARK_UNREADABLE);
			break;
		}
		if (d->options->abbreviate && i >= d->options->string_limit) {
			emit_mark(d->out, MARK_MORE);
			break;
		}
		decode_mount_string(d, offset);
		offset += before_nul(strings_from(d, offset)).length + 1;
	}
	emit_end(d->out);
}
