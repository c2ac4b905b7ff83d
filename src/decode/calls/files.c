/* The parts of file calls that descriptions cannot express. */
#include "generated/files.h"
#include "decode/arrays.h"
#include "decode/buffers.h"
#include "decode/values.h"
#include "generated/common.h"
#include "generated/stat.h"
#include "generated/xattr.h"

#include <errno.h>

#define NANOSECOND_DIGITS 9
#define PATH_ROOM 4096

/* The result counts the final NUL. */
void decode_working_directory(struct decoder *d, remote_ptr address)
{
	uint8_t room[PATH_ROOM];
	size_t length = min_u64((uint64_t)d->call->result, sizeof room);
	struct bytes path = {room, fetch_some(d, address, room, length)};

	if (path.length == length || before_nul(path).length < path.length)
		decode_char_array(d, path);
	else
		emit_unread(d->out, address);
}

static void emit_time_fields(struct decoder *d, uint64_t seconds, uint64_t fraction,
			     unsigned digits)
{
	emit_begin(d->out, GROUP_STRUCT);
	emit_key(d->out, "tv_sec");
	emit_signed(d->out, (int64_t)seconds);
	emit_key(d->out, digits == NANOSECOND_DIGITS ? "tv_nsec" : "tv_usec");
	emit_unsigned(d->out, fraction);
	emit_end(d->out);
}

static void emit_file_time(struct decoder *d, uint64_t seconds, uint64_t fraction, unsigned digits)
{
	enum constant_style style = emit_constant_style(d->out);
	const char *special = digits == NANOSECOND_DIGITS
				      ? constant_name(TABLE(d, special_file_time), fraction)
				      : NULL;

	if (special && style == CONSTANTS_NAMED) {
		emit_symbol(d->out, special);
		return;
	}
	emit_time_fields(d, seconds, fraction, digits);
	if (special)
		emit_hint(d->out, special);
	else
		emit_date_note(d, (int64_t)seconds, fraction, digits);
}

/* Two timevals or timespecs, of either width. */
void decode_file_times(struct decoder *d, struct bytes bytes, uint64_t digits)
{
	size_t size = bytes.length / 2;
	struct array array;

	for (array_in(d, &array, bytes, size); array_next(d, &array);) {
		struct bytes time = array.element.bytes;

		if (size == SIZE(d, timespec))
			emit_file_time(d, FIELD(d, time, timespec, tv_sec),
				       FIELD(d, time, timespec, tv_nsec), (unsigned)digits);
		else
			emit_file_time(d, FIELD(d, time, timespec64, tv_sec),
				       FIELD(d, time, timespec64, tv_nsec), (unsigned)digits);
	}
}

void decode_statx_time(struct decoder *d, struct bytes bytes)
{
	uint64_t seconds = FIELD(d, bytes, statx_timestamp, tv_sec);
	uint64_t nanoseconds = FIELD(d, bytes, statx_timestamp, tv_nsec);

	emit_time_fields(d, seconds, nanoseconds, NANOSECOND_DIGITS);
	emit_date_note(d, (int64_t)seconds, nanoseconds, NANOSECOND_DIGITS);
}

static void emit_handle_contents(struct decoder *d, remote_ptr address, struct bytes header)
{
	uint64_t length = FIELD(d, header, file_handle_header, handle_bytes);
	remote_ptr contents = address + header.length;
	struct fetched handle;

	emit_key(d->out, "handle_type");
	emit_signed(d->out, (int64_t)FIELD(d, header, file_handle_header, handle_type));
	emit_key(d->out, "f_handle");
	if (fetch_bytes(d, contents, min_u64(length, K_MAX_HANDLE_SZ), &handle))
		emit_string(d->out, handle.bytes,
			    STRING_HEX | (length > K_MAX_HANDLE_SZ ? STRING_CUT : 0));
	else
		emit_mark(d->out, MARK_UNREADABLE);
}

/* Leaves the struct open if it returns true. */
static bool begin_file_handle(struct decoder *d, remote_ptr address, struct fetched *header)
{
	if (!fetch_or_emit_address(d, address, SIZE(d, file_handle_header), header))
		return false;
	emit_begin(d->out, GROUP_STRUCT);
	emit_key(d->out, "handle_bytes");
	emit_unsigned(d->out, FIELD(d, header->bytes, file_handle_header, handle_bytes));
	return true;
}

void decode_file_handle(struct decoder *d, remote_ptr address)
{
	struct fetched header;

	if (!begin_file_handle(d, address, &header))
		return;
	emit_handle_contents(d, address, header.bytes);
	emit_end(d->out);
}

static void emit_mount_id(struct decoder *d)
{
	bool is_unique = d->call->args[4] & K_AT_HANDLE_MNT_ID_UNIQUE;

	emit_key(d->out, "mount_id");
	decode_scalar(d, is_unique ? TYPE(d, unique_mount_id_result) : TYPE(d, mount_id_result),
		      d->call->args[3]);
}

/* The program says how much room there is. With EOVERFLOW, the kernel says how much it needs. */
bool decode_new_file_handle(struct decoder *d)
{
	remote_ptr address = d->call->args[2];
	struct fetched header;

	if (!d->exiting) {
		emit_key(d->out, "handle");
		if (!begin_file_handle(d, address, &header)) {
			emit_mount_id(d);
			return true;
		}
		d->saved[0] = FIELD(d, header.bytes, file_handle_header, handle_bytes);
		return false;
	}
	if ((call_succeeded(d) || d->call->error == EOVERFLOW) &&
	    fetch_bytes(d, address, SIZE(d, file_handle_header), &header)) {
		uint64_t length = FIELD(d, header.bytes, file_handle_header, handle_bytes);

		if (length != d->saved[0]) {
			emit_mark(d->out, MARK_CHANGED);
			emit_unsigned(d->out, length);
		}
		if (call_succeeded(d))
			emit_handle_contents(d, address, header.bytes);
	}
	emit_end(d->out);
	emit_mount_id(d);
	return true;
}

/* Many values are C strings, whose final NUL is noise. */
void decode_xattr_value(struct decoder *d, remote_ptr address, uint64_t size)
{
	if (size > K_XATTR_SIZE_MAX)
		emit_unread(d->out, address);
	else
		decode_buffer(d, address, size, STRING_SOFT_NUL);
}

/* It waits for the exit only if there is room for a value. */
bool decode_xattr_result(struct decoder *d)
{
	const struct type *type = TYPE(d, xattr_result_args);
	remote_ptr address = d->call->args[4];
	uint64_t size = d->call->args[5];
	struct fetched args;

	emit_key(d->out, "args");
	if (size < type->size) {
		emit_unread(d->out, address);
	} else if (!d->exiting && fetch_bytes(d, address, type->size, &args) &&
		   FIELD(d, args.bytes, xattr_result_args, size)) {
		emit_mark(d->out, MARK_ANNOUNCED);
		return false;
	} else {
		decode_versioned(d, type, address, size);
	}
	return true;
}
