#include "decode/netlink/netlink.h"

#include "abi/names.h"
#include "decode/buffers.h"
#include "decode/memory.h"
#include "decode/netlink/layout.h"
#include "generated/netlink.h"
#include "generated/netlink_diag.h"
#include "generated/netlink_generic.h"
#include "generated/netlink_netfilter.h"
#include "generated/netlink_route.h"
#include "generated/netlink_security.h"
#include "generated/protocols.h"

#include <stdio.h>

/* Until a socket is bound, the kernel does not tell. */
#define UNKNOWN_PROTOCOL 0xff

bool is_netlink_socket(struct decoder *d, int fd)
{
	static const char wanted[] = "NETLINK";
	struct bytes name;

	return fd >= 0 && d->source->fact(d->source, FACT_SOCKET_PROTOCOL, (uint64_t)fd, &name) &&
	       name.length == strlen(wanted) && !memcmp(name.data, wanted, name.length);
}

static void emit_error_number(struct decoder *d, int64_t error)
{
	const char *name = error < 0 ? errno_name((uint64_t)-error) : NULL;

	if (!name) {
		emit_signed(d->out, error);
		return;
	}
	emit_begin_spelled(d->out, (uint64_t)error, NUMBER_SIGNED);
	if (emit_begin_symbolic(d->out, (uint64_t)error, NUMBER_SIGNED)) {
		emit_decoration(d->out, "-");
		emit_symbol(d->out, name);
		emit_end_symbolic(d->out);
	}
	emit_end(d->out);
}

/* An error number, the request that it answers, and attributes that say more. */
static void decode_error(struct decoder *d, struct record_list *messages, uint64_t flags,
			 struct span payload)
{
	uint8_t room[sizeof(uint32_t[5])];
	struct bytes error = {room, min_u64(SIZE(d, nlmsgerr), sizeof room)};

	if (payload.length < error.length) {
		decode_buffer(d, payload.address, payload.length, STRING_HEX);
		return;
	}
	if (!fetch(d, payload.address, room, error.length)) {
		emit_unread(d->out, payload.address);
		return;
	}
	if (!enter_nested(d))
		return;

	struct span request = span_after(payload, OFFSET(d, nlmsgerr, msg));
	uint64_t quoted = FIELD(d, FIELD_BYTES(d, error, nlmsgerr, msg), nlmsghdr, nlmsg_len);

	quoted = max_u64(flags & K_NLM_F_CAPPED ? 0 : quoted, messages->header_size);

	struct span attributes = span_after(request, quoted);
	request.length = min_u64(request.length, quoted);
	if (attributes.length)
		emit_begin(d->out, GROUP_ARRAY);
	emit_begin(d->out, GROUP_STRUCT);
	emit_key(d->out, "error");
	emit_error_number(d, (int64_t)FIELD(d, error, nlmsgerr, error));
	emit_key(d->out, "msg");
	decode_records(d, messages, request);
	emit_end(d->out);
	if (attributes.length) {
		decode_attributes(d, TYPE(d, nlmsgerr_attributes), messages->context, attributes);
		emit_end(d->out);
	}
	leave_nested(d);
}

static const struct type *message_layout(struct decoder *d, int protocol, uint64_t type,
					 uint64_t flags)
{
	if (type < K_NLMSG_MIN_TYPE)
		return TYPE(d, control_messages);
	switch (protocol) {
	case K_NETLINK_ROUTE:
		return TYPE(d, route_messages);
	case K_NETLINK_SOCK_DIAG:
		return flags & K_NLM_F_REQUEST ? TYPE(d, diag_requests) : TYPE(d, diag_replies);
	case K_NETLINK_NETFILTER:
		return TYPE(d, netfilter_messages);
	case K_NETLINK_SELINUX:
		return TYPE(d, selinux_messages);
	case K_NETLINK_CRYPTO:
		return TYPE(d, crypto_messages);
	case K_NETLINK_GENERIC:
		return TYPE(d, generic_messages);
	default:
		return TYPE(d, control_messages);
	}
}

static void decode_message(struct decoder *d, struct record_list *messages, struct bytes header,
			   struct span payload)
{
	uint64_t type = FIELD(d, header, nlmsghdr, _type);
	uint64_t flags = FIELD(d, header, nlmsghdr, _flags);
	struct netlink_context context = {0};
	uint8_t shown[sizeof(uint32_t[5])];

	memcpy(shown, header.data, header.length);
	shown[header.length] = (uint8_t)messages->protocol;
	decode_in_place(d, TYPE(d, nlmsghdr), (struct bytes){shown, header.length + 1});
	if (!payload.length)
		return;
	if (type == K_NLMSG_ERROR)
		decode_error(d, messages, flags, payload);
	else if (!fetch(d, payload.address, &context.family, sizeof context.family))
		emit_unread(d->out, payload.address);
	else
		decode_payload(d, message_layout(d, messages->protocol, type, flags),
			       (uint16_t)type, &context, payload);
}

/* The kernel's events are plain text; udev puts a header in front of its own. */
static void decode_uevent(struct decoder *d, struct span event)
{
	static const char prefix[] = "libudev";
	size_t size = SIZE(d, udev_header);
	struct fetched header;

	if (event.length < size || !fetch_bytes(d, event.address, size, &header) ||
	    memcmp(header.room, prefix, sizeof prefix) != 0) {
		decode_buffer(d, event.address, event.length, 0);
		return;
	}
	if (event.length > size)
		emit_begin(d->out, GROUP_ARRAY);
	decode_in_place(d, TYPE(d, udev_header), header.bytes);
	if (event.length > size) {
		decode_buffer(d, event.address + size, event.length - size, 0);
		emit_end(d->out);
	}
}

void decode_netlink(struct decoder *d, int fd, remote_ptr address, uint64_t length)
{
	struct bytes protocol;
	struct record_list messages = {
		.header_size = OFFSET(d, nlmsghdr, _protocol),
		.length_storage = FIELD_OF(d, nlmsghdr, nlmsg_len).storage,
		.decode = decode_message,
		.protocol = UNKNOWN_PROTOCOL,
	};

	if (d->source->fact(d->source, FACT_NETLINK_FAMILY, (uint64_t)fd, &protocol) &&
	    protocol.length)
		messages.protocol = protocol.data[0];
	if (messages.protocol == K_NETLINK_KOBJECT_UEVENT)
		decode_uevent(d, (struct span){address, length});
	else
		decode_records(d, &messages, (struct span){address, length});
}

static bool is_plain_name(struct bytes name)
{
	for (size_t i = 0; i < name.length; i++)
		if (name.data[i] <= ' ' || name.data[i] > '~' || strchr("\"\\", name.data[i]))
			return false;
	return name.length > 0;
}

/* The kernel numbers generic families as they register. */
void decode_generic_family(struct decoder *d, uint64_t id)
{
	char text[K_GENL_NAMSIZ];
	struct bytes name;

	if (d->source->fact(d->source, FACT_GENERIC_FAMILY, id, &name) &&
	    name.length < sizeof text && is_plain_name(name)) {
		snprintf(text, sizeof text, "%.*s", (int)name.length, name.data);
		emit_named(d->out, id, NUMBER_HEX, text);
	} else {
		emit_named(d->out, id, NUMBER_HEX, NULL);
		emit_hint(d->out, "GENERIC_FAMILY_???");
	}
}

void decode_netfilter_type(struct decoder *d, struct bytes type)
{
	emit_begin(d->out, GROUP_WORD);
	emit_constant(d->out, TABLE(d, nfnl_subsystem), FIELD(d, type, nfnl_command, _subsystem));
	emit_decoration(d->out, "<<8|");
	decode_fields(d, TYPE(d, nfnl_command), type);
	emit_end(d->out);
}

void decode_crypto_type(struct decoder *d, remote_ptr address, uint64_t length)
{
	emit_begin(d->out, GROUP_STRUCT);
	emit_key(d->out, "type");
	decode_bounded_string(d, address, length);
	emit_end(d->out);
}
