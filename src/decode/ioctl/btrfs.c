/* The ioctls of btrfs. */
#include "decode/buffers.h"
#include "decode/ioctl/parts.h"
#include "decode/values.h"
#include "emit/color.h"
#include "generated/ioctl_btrfs.h"

#define PER_MILLE 1000

void decode_btrfs_subvolume_flags(struct decoder *d, struct bytes flags)
{
	decode_in_place(d, TYPE(d, btrfs_subvolume_flags), flags);
}

void decode_per_mille(struct decoder *d, uint64_t share)
{
	emit_unsigned(d->out, share);
	if (share > PER_MILLE)
		return;
	emit_begin(d->out, GROUP_NOTE);
	emit_unsigned(d->out, share / 10);
	emit_decoration(d->out, ".");
	emit_unsigned(d->out, share % 10);
	emit_decoration(d->out, "%");
	emit_end(d->out);
}

void decode_btrfs_statistics(struct decoder *d, struct bytes values, uint64_t count)
{
	size_t known = values.length / sizeof(uint64_t);

	emit_begin(d->out, GROUP_ARRAY);
	for (size_t i = 0; i < min_u64(count, known); i++)
		emit_named_element(d, TABLE(d, btrfs_statistic), i,
				   storage_load(sizeof(uint64_t), values, i * sizeof(uint64_t)),
				   NUMBER_UNSIGNED);
	if (count > known)
		emit_mark(d->out, MARK_MORE);
	emit_end(d->out);
}

void decode_btrfs_feature_sets(struct decoder *d, struct bytes sets)
{
	static const char *const meanings[] = {"supported", "safe to set", "safe to clear"};
	size_t size = SIZE(d, btrfs_features);
	size_t count = sets.length / size;

	emit_begin(d->out, GROUP_ARRAY);
	for (size_t i = 0; i < count; i++) {
		decode_in_place(d, TYPE(d, btrfs_features), slice(sets, i * size, size));
		if (count == ARRAY_LENGTH(meanings)) {
			emit_begin(d->out, GROUP_HINT);
			emit_decoration(d->out, meanings[i]);
			emit_end(d->out);
		}
	}
	emit_end(d->out);
}

/* Each header is followed by its item's bytes, which are not shown. */
void decode_btrfs_found_items(struct decoder *d, UNUSED uint64_t none, uint64_t count,
			      uint64_t room, uint64_t head_size)
{
	remote_ptr start = ioctl_argument(d) + head_size;
	size_t size = SIZE(d, btrfs_search_header);
	struct fetched header;

	emit_begin(d->out, GROUP_ARRAY);
	for (uint64_t offset = 0; count && admit_element(d); count--) {
		if (offset + size > room) {
			emit_mark(d->out, MARK_MORE);
			break;
		}
		if (!fetch_bytes(d, start + offset, size, &header)) {
			emit_fault(d->out, start + offset);
			break;
		}
		decode_in_place(d, TYPE(d, btrfs_search_header), header.bytes);
		offset += size + FIELD(d, header.bytes, btrfs_search_header, len);
	}
	emit_end(d->out);
}

/* The array after the counts holds offsets from its own start. */
void decode_btrfs_found_paths(struct decoder *d, remote_ptr address, UNUSED uint64_t room)
{
	remote_ptr offsets = address + SIZE(d, btrfs_found_paths);
	struct fetched counts;
	struct array array;

	if (!fetch_or_emit_address(d, address, SIZE(d, btrfs_found_paths), &counts))
		return;
	emit_begin(d->out, GROUP_STRUCT);
	decode_fields(d, TYPE(d, btrfs_found_paths), counts.bytes);
	if (d->options->abbreviate) {
		emit_mark(d->out, MARK_MORE);
	} else {
		emit_key(d->out, "val");
		array_at(d, &array, offsets, FIELD(d, counts.bytes, btrfs_found_paths, elem_cnt),
			 sizeof(uint64_t));
		while (array_next(d, &array))
			decode_path(
				d, offsets + storage_load(sizeof(uint64_t), array.element.bytes, 0),
				NO_LIMIT);
	}
	emit_end(d->out);
}

void decode_btrfs_date(struct decoder *d, uint64_t seconds)
{
	emit_unsigned(d->out, seconds);
	emit_date_note(d, (int64_t)seconds, 0, 0);
}

void decode_btrfs_time(struct decoder *d, struct bytes time)
{
	decode_in_place(d, TYPE(d, btrfs_time), time);
	emit_date_note(d, (int64_t)FIELD(d, time, btrfs_time, sec),
		       FIELD(d, time, btrfs_time, nsec), 9);
}

/* Follows an inout argument, which strace shows twice even if it cannot be read. */
bool decode_address_again(struct decoder *d)
{
	struct fetched request;

	if (call_succeeded(d) &&
	    !fetch_bytes(d, ioctl_argument(d), SIZE(d, btrfs_balance), &request)) {
		emit_mark(d->out, MARK_CHANGED);
		emit_unread(d->out, ioctl_argument(d));
	}
	return d->exiting;
}
