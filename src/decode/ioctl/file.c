/* The arguments of file and block device ioctls that descriptions cannot express. */
#include "generated/ioctl_file.h"

#include "decode/arrays.h"
#include "decode/buffers.h"
#include "decode/described.h"
#include "decode/ioctl/parts.h"
#include "generated/ioctl_block.h"

/* Without -v. */
#define DEDUPE_DESTINATIONS_SHOWN 2

void decode_filesystem_label(struct decoder *d, struct bytes label)
{
	decode_char_array(d, label);
}

/* LENGTH does not count the NUL. */
void decode_sysfs_name(struct decoder *d, struct bytes name, uint64_t length)
{
	decode_char_array(d, slice(name, 0, length + 1));
}

/* Unlike an array, it is shown whole or not at all. */
void decode_block_range(struct decoder *d, struct bytes range)
{
	emit_begin(d->out, GROUP_ARRAY);
	emit_unsigned(d->out, FIELD(d, range, block_range, start));
	emit_unsigned(d->out, FIELD(d, range, block_range, length));
	emit_end(d->out);
}

/* Returns whether there was an array, and all that was to be shown of it could be read. */
static bool emit_dedupe_info(struct decoder *d, struct bytes range, const struct type *view)
{
	remote_ptr address = ioctl_argument(d) + SIZE(d, file_dedupe_range);
	uint64_t count = FIELD(d, range, file_dedupe_range, dest_count);
	size_t size = SIZE(d, dedupe_destination);
	struct array array;

	array_at(d, &array, address, count, size);
	if (d->options->abbreviate)
		array.limit = min_u64(array.limit, DEDUPE_DESTINATIONS_SHOWN);
	emit_key(d->out, "info");
	while (array_next(d, &array))
		decode_in_place(d, view, array.element.bytes);

	/* An array that is cut reads one element more than it shows. */
	return count && (array.taken == count ||
			 (array.taken == array.limit &&
			  fetch_bytes(d, address + array.taken * size, size, &array.element)));
}

bool decode_dedupe_range(struct decoder *d)
{
	struct fetched range;

	if (!d->exiting) {
		if (!begin_ioctl_struct(d, "arg", SIZE(d, file_dedupe_range), &range))
			return true;
		decode_fields(d, TYPE(d, file_dedupe_range), range.bytes);
		d->saved[0] = emit_dedupe_info(d, range.bytes, TYPE(d, dedupe_destination));
		emit_end(d->out);
		return false;
	}
	if (!d->saved[0]) {
		/* A replay without -v stops before the fault, and then needs these. */
		fetch_some(d, ioctl_argument(d), range.room,
			   SIZE(d, file_dedupe_range) +
				   (DEDUPE_DESTINATIONS_SHOWN + 1) * SIZE(d, dedupe_result));
	} else if (refetch_ioctl_struct(d, SIZE(d, file_dedupe_range), &range)) {
		emit_mark(d->out, MARK_CHANGED);
		emit_begin(d->out, GROUP_STRUCT);
		emit_dedupe_info(d, range.bytes, TYPE(d, dedupe_result));
		emit_end(d->out);
	}
	return true;
}
