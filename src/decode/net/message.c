/* struct msghdr and the list of control messages in it. */
#include "generated/message.h"

#include "base/memory.h"
#include "decode/arrays.h"
#include "decode/buffers.h"
#include "decode/iovec.h"
#include "decode/netlink/netlink.h"
#include "decode/sockaddr.h"
#include "generated/common.h"
#include "generated/sockaddr.h"

/* The kernel's default for net.core.optmem_max, beyond which it takes no control messages. */
#define CONTROL_LIMIT 131072
/* UIO_MAXIOV: how many messages the kernel takes in one call. */
#define MESSAGE_LIMIT 1024

/* Indexes of d->call->args. */
enum {
	MMSG_SOCKET,
	MMSG_MESSAGES,
	MMSG_COUNT,
	MMSG_FLAGS,
	MMSG_TIMEOUT
};

/* Indexes of d->saved. */
enum {
	SAVED_NAME_ROOM,
	SAVED_HAS_TIMEOUT,
	SAVED_TIMEOUT /* And the next. */
};

void decode_short_timestamp(struct decoder *d, struct bytes unused)
{
	(void)unused;
	emit_symbol(d->out, "???");
}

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
	size_t shown = min_u64(length, CONTROL_LIMIT);
	uint8_t *control = xcalloc(1, shown);

	if (length >= SIZE(d, cmsg_header) && fetch(d, address, control, shown)) {
		emit_begin(d->out, GROUP_ARRAY);
		emit_control_list(d, address, (struct bytes){control, shown});
		if (length > shown)
			emit_mark(d->out, MARK_MORE);
		emit_end(d->out);
	} else {
		emit_unread(d->out, address);
	}
	free(control);
}

static void decode_netlink_buffer(struct decoder *d, remote_ptr address, uint64_t length)
{
	decode_netlink(d, (int)d->call->args[MMSG_SOCKET], address, length);
}

/* NAME_ROOM is what msg_namelen was before the call; the buffers hold FILLED bytes. */
static void decode_message(struct decoder *d, struct bytes header, int64_t name_room,
			   uint64_t filled)
{
	int64_t name_length = (int64_t)FIELD(d, header, msghdr, msg_namelen);
	remote_ptr buffers = FIELD(d, header, msghdr, msg_iov);
	uint64_t buffer_count = FIELD(d, header, msghdr, msg_iovlen);
	uint64_t control_length = FIELD(d, header, msghdr, msg_controllen);

	emit_begin(d->out, GROUP_STRUCT);
	emit_key(d->out, "msg_name");
	int family = decode_sockaddr_for_family(
		d, FIELD(d, header, msghdr, msg_name),
		(uint64_t)(name_room < name_length ? name_room : name_length));
	emit_key(d->out, "msg_namelen");
	if (name_room != name_length) {
		emit_signed(d->out, name_room);
		emit_mark(d->out, MARK_CHANGED);
	}
	emit_signed(d->out, name_length);
	emit_key(d->out, "msg_iov");
	if (family < 0 ? is_netlink_socket(d, (int)d->call->args[MMSG_SOCKET])
		       : family == K_AF_NETLINK)
		decode_iovec_with(d, buffers, buffer_count, filled, decode_netlink_buffer);
	else
		decode_iovec(d, buffers, buffer_count, filled);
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

static void decode_full_message(struct decoder *d, struct bytes header)
{
	decode_message(d, header, (int64_t)FIELD(d, header, msghdr, msg_namelen), NO_LIMIT);
}

void decode_sent_message(struct decoder *d, remote_ptr address)
{
	struct fetched header;

	if (fetch_or_emit_address(d, address, SIZE(d, msghdr), &header))
		decode_full_message(d, header.bytes);
}

/* The kernel overwrites msg_namelen, so the room for the name is noted on entry. */
bool decode_received_message(struct decoder *d)
{
	remote_ptr address = d->call->args[MMSG_MESSAGES];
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

void decode_sent_messages(struct decoder *d, remote_ptr address, uint64_t count)
{
	uint64_t sent = call_succeeded(d) ? (uint64_t)d->call->result : 0;
	struct array array;

	if (d->options->opaque) {
		emit_unread(d->out, address);
		return;
	}
	array_at(d, &array, address, count, SIZE(d, mmsghdr));
	for (array.limit = min_u64(array.limit, MESSAGE_LIMIT); array_next(d, &array);) {
		emit_begin(d->out, GROUP_STRUCT);
		emit_key(d->out, "msg_hdr");
		decode_full_message(d, array.element.bytes);
		if (array.taken <= sent) {
			emit_key(d->out, "msg_len");
			emit_unsigned(d->out, FIELD(d, array.element.bytes, mmsghdr, msg_len));
		}
		emit_end(d->out);
	}
}

static const struct type *timeout_type(const struct decoder *d)
{
	return call_is(d->call, "recvmmsg_time64") ? TYPE(d, timespec64) : TYPE(d, timespec);
}

/* Saves what the kernel overwrites: the time-out, and the room for each name. */
static void remember_messages(struct decoder *d)
{
	uint64_t count = min_u64((uint32_t)d->call->args[MMSG_COUNT], MESSAGE_LIMIT);
	remote_ptr address = d->call->args[MMSG_MESSAGES];
	struct fetched header;

	d->saved[SAVED_HAS_TIMEOUT] = fetch(d, d->call->args[MMSG_TIMEOUT],
					    &d->saved[SAVED_TIMEOUT], timeout_type(d)->size);
	if (d->options->abbreviate)
		count = min_u64(count, d->options->string_limit);
	for (; count && fetch_bytes(d, address, SIZE(d, mmsghdr), &header); count--) {
		int32_t room = (int32_t)FIELD(d, header.bytes, msghdr, msg_namelen);

		buffer_add(&d->saved_bytes, &room, sizeof room);
		address += SIZE(d, mmsghdr);
	}
}

static void emit_received_messages(struct decoder *d, remote_ptr address, uint64_t count)
{
	struct bytes rooms = buffer_bytes(&d->saved_bytes);
	uint64_t most = min_u64((uint32_t)d->call->args[MMSG_COUNT], MESSAGE_LIMIT);
	struct array array;

	array_at(d, &array, address, count, SIZE(d, mmsghdr));
	for (array.limit = min_u64(array.limit, most); array_next(d, &array);) {
		uint64_t room =
			storage_load(sizeof(int32_t), rooms, (array.taken - 1) * sizeof(int32_t));
		uint64_t length = FIELD(d, array.element.bytes, mmsghdr, msg_len);

		emit_begin(d->out, GROUP_STRUCT);
		emit_key(d->out, "msg_hdr");
		decode_message(d, array.element.bytes, (int32_t)room, length);
		emit_key(d->out, "msg_len");
		emit_unsigned(d->out, length);
		emit_end(d->out);
	}
}

bool decode_received_messages(struct decoder *d)
{
	if (!d->exiting) {
		remember_messages(d);
		return false;
	}
	emit_key(d->out, "msgvec");
	if (call_succeeded(d) && !d->options->opaque)
		emit_received_messages(d, d->call->args[MMSG_MESSAGES], (uint64_t)d->call->result);
	else
		emit_unread(d->out, d->call->args[MMSG_MESSAGES]);
	return true;
}

void decode_receive_timeout(struct decoder *d, remote_ptr address)
{
	const struct type *type = timeout_type(d);
	struct bytes on_entry = {(const uint8_t *)&d->saved[SAVED_TIMEOUT], type->size};

	if (d->saved[SAVED_HAS_TIMEOUT])
		decode_in_place(d, type, on_entry);
	else
		emit_unread(d->out, address);
}

void decode_receive_time_left(struct decoder *d)
{
	if (!d->call->result) {
		emit_unlabeled_key(d->out, "timeout");
		emit_symbol(d->out, "Timeout");
	} else if (d->call->args[MMSG_TIMEOUT] && !d->options->opaque) {
		emit_key(d->out, "left");
		decode_at(d, timeout_type(d), d->call->args[MMSG_TIMEOUT]);
	}
}
