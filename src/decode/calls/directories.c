/* Directory entries. Without -v, those of getdents and getdents64 are only counted. */
#include "decode/arrays.h"
#include "decode/buffers.h"
#include "generated/files.h"

#define NAME_ROOM 256
#define READ_STEP 32768

struct listing {
	remote_ptr address;
	bool is_64;
	size_t header_size;
	uint64_t length;       /* What the call returned. */
	struct bytes readable; /* The start of that. */
	size_t offset;         /* Of the current entry. */
};

/* In steps, so that a false length costs only as much memory as is really there. */
static struct bytes fetch_listing(struct decoder *d, remote_ptr address, uint64_t length)
{
	struct buffer *copy = &d->saved_bytes;

	while (address && copy->length < length) {
		size_t step = min_u64(READ_STEP, length - copy->length);
		size_t got =
			fetch_some(d, address + copy->length, buffer_reserve(copy, step), step);

		copy->length += got;
		if (got < step)
			break;
	}
	return buffer_bytes(copy);
}

static struct bytes current_entry(const struct listing *listing)
{
	return slice(listing->readable, listing->offset, SIZE_MAX);
}

static size_t claimed_length(struct decoder *d, const struct listing *listing)
{
	return listing->is_64 ? FIELD(d, current_entry(listing), linux_dirent64, d_reclen)
			      : FIELD(d, current_entry(listing), linux_dirent, d_reclen);
}

static void emit_length_fault(struct decoder *d, const struct listing *listing, const char *subject)
{
	size_t claimed = claimed_length(d, listing);
	size_t room = listing->length - listing->offset;

	if (claimed >= listing->header_size && claimed <= room)
		return;
	emit_begin(d->out, GROUP_HINT);
	emit_decoration(d->out, subject);
	emit_unsigned(d->out, claimed > room ? claimed - room : listing->header_size - claimed);
	emit_decoration(d->out, claimed > room ? " bytes overflow" : " bytes underflow");
	emit_end(d->out);
}

static void emit_entry_count(struct decoder *d, struct listing *listing)
{
	uint64_t count = 0;

	while (current_entry(listing).length >= listing->header_size) {
		size_t claimed = claimed_length(d, listing);

		count++;
		emit_length_fault(d, listing, "d_reclen ");
		if (claimed < listing->header_size)
			break;
		listing->offset += claimed;
	}
	emit_begin(d->out, GROUP_NOTE);
	emit_unsigned(d->out, count);
	emit_decoration(d->out, listing->offset < listing->length ? "+ entries" : " entries");
	emit_end(d->out);
}

static void emit_type(struct decoder *d, uint64_t type)
{
	emit_key(d->out, "d_type");
	emit_constant(d->out, TABLE(d, directory_entry_type), type);
}

/* These return false if memory ends inside the entry. */

static bool emit_entry_name(struct decoder *d, const struct listing *listing, size_t most)
{
	size_t start = listing->offset + listing->header_size;
	struct bytes name = slice(listing->readable, start, most);

	emit_key(d->out, "d_name");
	if (name.length < most && before_nul(name).length == name.length) {
		emit_unread(d->out, listing->address + start);
		return false;
	}
	decode_char_array(d, name);
	return true;
}

static bool emit_name_and_type(struct decoder *d, const struct listing *listing, size_t length)
{
	struct bytes entry = current_entry(listing);
	size_t room = length - listing->header_size;

	if (listing->is_64) {
		emit_type(d, FIELD(d, entry, linux_dirent64, d_type));
		return !room || emit_entry_name(d, listing, min_u64(room, NAME_ROOM));
	}
	if (room > 1)
		emit_entry_name(d, listing, min_u64(room - 1, NAME_ROOM));
	if (length > entry.length) {
		emit_key(d->out, "d_type");
		emit_unread(d->out, listing->address + listing->offset + length - 1);
		return false;
	}
	if (room)
		emit_type(d, entry.data[length - 1]);
	return true;
}

static void begin_entry(struct decoder *d, const struct listing *listing)
{
	struct bytes entry = current_entry(listing);

	emit_begin(d->out, GROUP_STRUCT);
	emit_key(d->out, "d_ino");
	emit_unsigned(d->out, listing->is_64 ? FIELD(d, entry, linux_dirent64, d_ino)
					     : FIELD(d, entry, linux_dirent, d_ino));
	emit_key(d->out, "d_off");
	emit_unsigned(d->out, listing->is_64 ? FIELD(d, entry, linux_dirent64, d_off)
					     : FIELD(d, entry, linux_dirent, d_off));
	emit_key(d->out, "d_reclen");
	emit_unsigned(d->out, claimed_length(d, listing));
}

/* Returns false if no entry can follow. */
static bool emit_entry(struct decoder *d, struct listing *listing)
{
	size_t claimed = claimed_length(d, listing);
	size_t length = min_u64(claimed, listing->length - listing->offset);
	bool is_short = claimed < listing->header_size;

	begin_entry(d, listing);
	emit_length_fault(d, listing, "");

	bool is_whole = emit_name_and_type(d, listing, is_short ? listing->header_size : length);
	emit_end(d->out);
	listing->offset += length;
	if (!is_whole && listing->offset < listing->length)
		emit_mark(d->out, MARK_MORE);
	return is_whole && !is_short;
}

/* What lies where a header does not fit or cannot be read. */
static void emit_remainder(struct decoder *d, const struct listing *listing)
{
	uint64_t left = listing->length - listing->offset;

	if (left < listing->header_size)
		decode_buffer(d, listing->address + listing->offset, left, STRING_HEX);
	else if (listing->offset)
		emit_fault(d->out, listing->address + listing->offset);
	else
		emit_unread(d->out, listing->address);
}

static void emit_entries(struct decoder *d, struct listing *listing)
{
	if (listing->length && listing->readable.length < listing->header_size) {
		emit_remainder(d, listing);
		return;
	}
	emit_begin(d->out, GROUP_ARRAY);
	while (listing->offset < listing->length && admit_element(d)) {
		if (current_entry(listing).length < listing->header_size) {
			emit_remainder(d, listing);
			break;
		}
		if (!emit_entry(d, listing))
			break;
	}
	emit_end(d->out);
}

void decode_directory_entries(struct decoder *d, remote_ptr address, uint64_t room, uint64_t is_64)
{
	struct listing listing = {
		.address = address,
		.is_64 = is_64,
		.header_size =
			is_64 ? OFFSET(d, linux_dirent64, d_name) : OFFSET(d, linux_dirent, d_name),
		.length = (uint64_t)d->call->result,
	};

	if (!call_succeeded(d) || listing.length > room || d->options->opaque) {
		emit_unread(d->out, address);
		return;
	}
	listing.readable = fetch_listing(d, address, listing.length);
	if (d->options->abbreviate) {
		emit_unread(d->out, address);
		emit_entry_count(d, &listing);
	} else {
		emit_entries(d, &listing);
	}
}

/* readdir returns one entry, whose d_reclen is the length of the name. */
void decode_old_directory_entry(struct decoder *d, remote_ptr address)
{
	struct listing listing = {.address = address,
				  .header_size = OFFSET(d, linux_dirent, d_name)};

	listing.readable = fetch_listing(d, address, listing.header_size + NAME_ROOM + 1);
	if (listing.readable.length < listing.header_size || d->options->opaque) {
		emit_unread(d->out, address);
		return;
	}
	begin_entry(d, &listing);
	emit_entry_name(d, &listing, min_u64(claimed_length(d, &listing), NAME_ROOM) + 1);
	emit_end(d->out);
}
