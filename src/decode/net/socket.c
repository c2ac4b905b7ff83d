/* The arguments of socket calls that depend on more than their own value. */
#include "generated/socket.h"

#include "decode/buffers.h"
#include "decode/netlink/netlink.h"
#include "generated/protocols.h"

#define SOCKET_TYPE_MASK 0xf

/* Beside flags, the bits of a type that has no name count as unknown flags. */
void decode_socket_type_and_flags(struct decoder *d, uint64_t value)
{
	bool is_split = value <= SOCKET_TYPE_MASK ||
			constant_name(TABLE(d, socket_type), value & SOCKET_TYPE_MASK);

	emit_constant(d->out, is_split ? TABLE(d, socket_type_and_flags) : TABLE(d, socket_flags),
		      value);
}

/* These are better known by their numbers, so the name is a comment even without -X verbose. */
void decode_ax25_protocol(struct decoder *d, uint64_t protocol)
{
	const char *name = constant_name(TABLE(d, ax25_protocol), protocol);

	emit_hex(d->out, protocol);
	emit_begin(d->out, GROUP_NOTE);
	emit_decoration(d->out, name ? name : "AX25_P_???");
	emit_end(d->out);
}

void decode_socket_data(struct decoder *d, remote_ptr address, uint64_t fd, uint64_t length)
{
	if (is_netlink_socket(d, (int)fd))
		decode_netlink(d, (int)fd, address, length);
	else
		decode_buffer(d, address, length, 0);
}
