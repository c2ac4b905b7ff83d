#include "decode/sockaddr.h"

#include "decode/buffers.h"
#include "decode/memory.h"
#include "generated/protocols.h"
#include "generated/sockaddr.h"

#include <arpa/inet.h>

static struct bytes text_bytes(const char *text)
{
	return (struct bytes){(const uint8_t *)text, strlen(text)};
}

static void emit_address_text(struct decoder *d, int family, struct bytes address)
{
	uint8_t whole[sizeof(struct in6_addr)] = {0};
	char text[INET6_ADDRSTRLEN];

	memcpy(whole, address.data, min_u64(address.length, sizeof whole));
	emit_string(d->out, text_bytes(inet_ntop(family, whole, text, sizeof text)), 0);
}

void decode_network_order(struct decoder *d, struct bytes bytes)
{
	unsigned size = bytes.length > sizeof(uint16_t) ? sizeof(uint32_t) : sizeof(uint16_t);

	if (!emit_begin_symbolic_bytes(d->out, bytes))
		return;
	emit_begin_labeled(d->out, GROUP_CONVERSION, size == sizeof(uint16_t) ? "htons" : "htonl");
	emit_unsigned(d->out, storage_load(size | STORAGE_BIG_ENDIAN, bytes, 0));
	emit_end(d->out);
	emit_end_symbolic(d->out);
}

void decode_ipv4_address(struct decoder *d, struct bytes address)
{
	if (!emit_begin_symbolic_bytes(d->out, address))
		return;
	emit_begin_labeled(d->out, GROUP_CONVERSION, "inet_addr");
	emit_address_text(d, AF_INET, address);
	emit_end(d->out);
	emit_end_symbolic(d->out);
}

void decode_ipv6_field(struct decoder *d, const char *name, struct bytes address)
{
	bool is_statement = emit_constant_style(d->out) == CONSTANTS_NAMED;

	if (is_statement)
		emit_unlabeled_key(d->out, name);
	else
		emit_key(d->out, name);
	if (!emit_begin_symbolic_bytes(d->out, address))
		return;
	emit_begin_labeled(d->out, GROUP_CONVERSION, "inet_pton");
	emit_decoration(d->out, CONSTANT_NAME "AF_INET6" VALUE);
	emit_address_text(d, AF_INET6, address);
	if (is_statement) {
		emit_begin(d->out, GROUP_PHRASE);
		emit_decoration(d->out, "&");
		emit_decoration(d->out, name);
		emit_end(d->out);
	}
	emit_end(d->out);
	emit_end_symbolic(d->out);
}

void decode_interface_index(struct decoder *d, uint64_t index)
{
	struct bytes name;

	if (!index || !d->source->fact(d->source, FACT_INTERFACE_NAME, index, &name)) {
		emit_unsigned(d->out, index);
		return;
	}
	emit_begin_spelled(d->out, index, NUMBER_UNSIGNED);
	if (emit_begin_symbolic(d->out, index, NUMBER_UNSIGNED)) {
		emit_begin_constant_span(d->out);
		emit_begin_labeled(d->out, GROUP_CONVERSION, "if_nametoindex");
		emit_string(d->out, name, 0);
		emit_end(d->out);
		emit_span(d->out, SPAN_END);
		emit_end_symbolic(d->out);
	}
	emit_end(d->out);
}

void decode_net_ethernet_protocol(struct decoder *d, uint64_t stored)
{
	emit_begin_labeled(d->out, GROUP_CONVERSION, "htons");
	emit_constant(d->out, TABLE(d, ethernet_protocol), __builtin_bswap16((uint16_t)stored));
	emit_end(d->out);
}

static size_t hardware_address_size(uint64_t type)
{
	static const struct {
		uint8_t size;
		uint8_t count;
		uint16_t types[8];
	} sizes[] = {
		{1,
		 6,
		 {K_ARPHRD_ARCNET, K_ARPHRD_MCTP, K_ARPHRD_LOCALTLK, K_ARPHRD_PHONET,
		  K_ARPHRD_PHONET_PIPE, K_ARPHRD_CAIF}},
		{2, 1, {K_ARPHRD_DLCI}},
		{4,
		 6,
		 {K_ARPHRD_TUNNEL, K_ARPHRD_SIT, K_ARPHRD_IPDDP, K_ARPHRD_IPGRE, K_ARPHRD_PIMREG,
		  K_ARPHRD_IRDA}},
		{5, 2, {K_ARPHRD_ROSE, K_ARPHRD_X25}},
		{6,
		 8,
		 {K_ARPHRD_ETHER, K_ARPHRD_IEEE802, K_ARPHRD_LOOPBACK, K_ARPHRD_FDDI,
		  K_ARPHRD_HIPPI, K_ARPHRD_IEEE80211, K_ARPHRD_IEEE80211_PRISM,
		  K_ARPHRD_IEEE80211_RADIOTAP}},
		{7, 2, {K_ARPHRD_NETROM, K_ARPHRD_AX25}},
		{8,
		 5,
		 {K_ARPHRD_EUI64, K_ARPHRD_IEEE802154, K_ARPHRD_IEEE802154_MONITOR,
		  K_ARPHRD_6LOWPAN, K_ARPHRD_VSOCKMON}},
	};

	for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
		for (size_t j = 0; j < sizes[i].count; j++)
			if (sizes[i].types[j] == type)
				return sizes[i].size;
	return SIZE_MAX;
}

void decode_hardware_address(struct decoder *d, struct bytes address, uint64_t type)
{
	if (!emit_begin_symbolic_bytes(d->out, address))
		return;
	address = slice(address, 0, hardware_address_size(type));
	emit_begin(d->out, GROUP_WORD);
	for (size_t i = 0; i < address.length; i++) {
		if (i)
			emit_decoration(d->out, ":");
		emit_padded(d->out, address.data[i], NUMBER_HEX_DIGITS, 2);
	}
	emit_end(d->out);
	emit_end_symbolic(d->out);
}

void decode_sin6_addr(struct decoder *d, struct bytes address)
{
	decode_ipv6_field(d, "sin6_addr", FIELD_BYTES(d, address, sockaddr, _sin6_addr));
}

/* strace takes the missing bytes of a scope as zero. */
void decode_cut_scope_id(struct decoder *d, struct bytes bytes, uint64_t is_interface)
{
	uint32_t scope = 0;

	memcpy(&scope, bytes.data, min_u64(bytes.length, sizeof scope));
	if (is_interface)
		decode_interface_index(d, scope);
	else
		emit_unsigned(d->out, scope);
}

void decode_wide_hex(struct decoder *d, uint64_t value, uint64_t width)
{
	emit_begin_spelled(d->out, value, NUMBER_HEX);
	if (value)
		emit_padded(d->out, value, NUMBER_HEX, (unsigned)(width - strlen("0x")));
	else
		emit_padded(d->out, 0, NUMBER_HEX_DIGITS, (unsigned)width);
	emit_end(d->out);
}

void decode_packet_protocol(struct decoder *d, struct bytes protocol)
{
	if (!emit_begin_symbolic_bytes(d->out, protocol))
		return;
	decode_net_ethernet_protocol(d, storage_load(sizeof(uint16_t), protocol, 0));
	emit_end_symbolic(d->out);
}

void decode_link_address(struct decoder *d, struct bytes room, uint64_t length)
{
	emit_begin(d->out, GROUP_ARRAY);
	for (size_t i = 0; i < min_u64(length, room.length); i++)
		decode_wide_hex(d, room.data[i], 2);
	if (length > room.length)
		emit_mark(d->out, MARK_MORE);
	emit_end(d->out);
}

/* An abstract name starts with a NUL and may hold more of them. */
void decode_unix_path(struct decoder *d, struct bytes path)
{
	if (path.length && !path.data[0])
		emit_string(d->out, slice(path, 1, SIZE_MAX), STRING_ABSTRACT);
	else
		emit_string(d->out, before_nul(path), 0);
}

void decode_sockaddr_in_place(struct decoder *d, struct bytes address)
{
	decode_in_place(d, TYPE(d, sockaddr), address);
}

int decode_sockaddr_for_family(struct decoder *d, remote_ptr address, uint64_t length)
{
	struct fetched fetched;

	if ((int32_t)length < (int32_t)SIZE(d, address_family)) {
		emit_unread(d->out, address);
		return -1;
	}
	if (!fetch_or_emit_address(d, address, min_u64((uint32_t)length, K_SOCKADDR_STORAGE_SIZE),
				   &fetched))
		return -1;
	decode_sockaddr_in_place(d, fetched.bytes);
	return (int)FIELD(d, fetched.bytes, sockaddr, sa_family);
}

void decode_sockaddr(struct decoder *d, remote_ptr address, uint64_t length)
{
	decode_sockaddr_for_family(d, address, length);
}
