/* struct msghdr and the list of control messages in it. */
#include "generated/message.h"

#include "decode/arrays.h"
#include "decode/iovec.h"
#include "decode/sockaddr.h"

/* Indexes of d->saved. */
enum {
	SAVED_NAME_ROOM
};

static void emit_control_list(struct decoder *d, remote_ptr address, struct bytes rest)
{
	size_t header_size = SIZE(d, cmsg_header);

	while (rest.length >= header_size) {
		uint64_t length = FIELD(d, rest, cmsg_header, cmsg_len);

		if (!admit_element(d))
			return;
		decode_in_place(d, TYPE(d, cmsghdr), slice(rest, 0, max_u64(length, header_size)));
		if (length > rest.length)
			return;

		size_t step = length < header_size
				      ? header_size
				      : (length + word_size(d) - 1) & ~(word_size(d) - 1UL);
		address += step;
		rest = slice(rest, step, SIZE_MAX);
		if (length < header_size)
			break;
	}
	if (rest.length)
		emit_fault(d->out, address);
}

static void decode_control(struct decoder *d, remote_ptr address, uint64_t length)
{
	struct fetched control;

	if (length < SIZE(d, cmsg_header)) {
		emit_unread(d->out, address);
		return;
	}
	if (!fetch_or_emit_address(d, address, min_u64(length, sizeof control.room), &control))
		return;
	emit_begin(d->out, GROUP_ARRAY);
	emit_control_list(d, address, control.bytes);
	if (length > control.bytes.length)
		emit_mark(d->out, MARK_MORE);
	emit_end(d->out);
}

/* NAME_ROOM is what msg_namelen was before the call; the buffers hold FILLED bytes. */
static void decode_message(struct decoder *d, struct bytes header, int64_t name_room,
			   uint64_t filled)
{
	int64_t name_length = (int64_t)FIELD(d, header, msghdr, msg_namelen);
	uint64_t buffer_count = FIELD(d, header, msghdr, msg_iovlen);
	uint64_t control_length = FIELD(d, header, msghdr, msg_controllen);

	emit_begin(d->out, GROUP_STRUCT);
	emit_key(d->out, "msg_name");
	decode_sockaddr(d, FIELD(d, header, msghdr, msg_name),
			(uint64_t)(name_room < name_length ? name_room : name_length));
	emit_key(d->out, "msg_namelen");
	if (name_room != name_length) {
		emit_signed(d->out, name_room);
		emit_mark(d->out, MARK_CHANGED);
	}
	emit_signed(d->out, name_length);
	emit_key(d->out, "msg_iov");
	decode_iovec(d, FIELD(d, header, msghdr, msg_iov), buffer_count, filled);
	emit_key(d->out, "msg_iovlen");
	emit_unsigned(d->out, buffer_count);
	if (control_length) {
		emit_key(d->out, "msg_control");
		decode_control(d, FIELD(d, header, msghdr, msg_control), control_length);
	}
	emit_key(d->out, "msg_controllen");
	emit_unsigned(d->out, control_length);
	emit_key(d->out, "msg_flags");
	emit_constant(d->out, TABLE(d, message_flags), FIELD(d, header, msghdr, msg_flags));
	emit_end(d->out);
}

/* The kernel overwrites msg_namelen, so the room for the name is noted on entry. */
bool decode_received_message(struct decoder *d)
{
	remote_ptr address = d->call->args[1];
	struct fetched header;
	bool is_readable = fetch_bytes(d, address, SIZE(d, msghdr), &header);

	if (is_readable && !d->exiting) {
		d->saved[SAVED_NAME_ROOM] = FIELD(d, header.bytes, msghdr, msg_namelen);
		return false;
	}

	int64_t name_room = (int64_t)d->saved[SAVED_NAME_ROOM];
	emit_key(d->out, "msg");
	if (!is_readable) {
		emit_unread(d->out, address);
	} else if (call_succeeded(d)) {
		decode_message(d, header.bytes, name_room, (uint64_t)d->call->result);
	} else {
		emit_begin(d->out, GROUP_STRUCT);
		emit_key(d->out, "msg_namelen");
		emit_signed(d->out, name_room);
		emit_end(d->out);
	}
	return true;
}
