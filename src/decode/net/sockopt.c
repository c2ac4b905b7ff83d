/* The values of socket options that a description cannot spell. */
#include "generated/sockopt.h"

#include "decode/buffers.h"
#include "decode/sockaddr.h"
#include "decode/values.h"

#define ICMP_FILTER_BITS 32

/* A value stands for a struct, so -e verbose= applies to it. */
static void decode_raw_option(struct decoder *d, remote_ptr address, uint64_t length,
			      unsigned flags)
{
	if (d->options->opaque)
		emit_unread(d->out, address);
	else
		decode_buffer(d, address, length, flags);
}

void decode_option_bytes(struct decoder *d, remote_ptr address, uint64_t length)
{
	decode_raw_option(d, address, length, 0);
}

void decode_option_hex(struct decoder *d, remote_ptr address, uint64_t length)
{
	decode_raw_option(d, address, length, STRING_HEX);
}

void decode_cut_word(struct decoder *d, struct bytes bytes, uint64_t kind)
{
	uint64_t value = storage_load(sizeof(uint32_t), bytes, 0);

	if (bytes.length < sizeof(uint32_t))
		emit_string(d->out, bytes, STRING_HEX);
	else if (kind == K_WORD_PID)
		decode_pid(d, (uint64_t)(int32_t)value);
	else if (kind == K_WORD_UID)
		decode_uid(d, value);
	else if (kind == K_WORD_SIGNED)
		emit_signed(d->out, (int32_t)value);
	else
		emit_unsigned(d->out, value);
}

/* A bound of zero is left to the system. */
void decode_port_range(struct decoder *d, uint64_t range)
{
	uint16_t low = (uint16_t)range;
	uint16_t high = (uint16_t)(range >> 16);

	emit_hex(d->out, range);
	if (!range || (high && low > high) || emit_constant_style(d->out) == CONSTANTS_RAW)
		return;
	emit_begin(d->out, GROUP_NOTE);
	if (low)
		emit_unsigned(d->out, low);
	emit_decoration(d->out, "..");
	if (high)
		emit_unsigned(d->out, high);
	emit_end(d->out);
}

/* Types that a short filter does not reach are blocked. */
void decode_icmp_filter(struct decoder *d, struct bytes bytes)
{
	uint32_t blocked = UINT32_MAX;

	memcpy(&blocked, bytes.data, min_u64(bytes.length, sizeof blocked));

	bool is_inverted = __builtin_popcount(blocked) > ICMP_FILTER_BITS / 2;
	emit_begin(d->out, is_inverted ? GROUP_COMPLEMENT : GROUP_SET);
	for (unsigned type = 0; type < ICMP_FILTER_BITS; type++)
		if ((blocked >> type & 1) != is_inverted)
			emit_constant(d->out, TABLE(d, icmp_type), type);
	emit_end(d->out);
}

void decode_ipv6mr_multiaddr(struct decoder *d, struct bytes request)
{
	decode_ipv6_field(d, "ipv6mr_multiaddr", FIELD_BYTES(d, request, ipv6_mreq, _multiaddr));
}

/* The kernel takes what a short struct leaves out as zero. */
void decode_tcp_ao_add(struct decoder *d, struct bytes given)
{
	uint8_t whole[TYPE_SIZE_LIMIT] = {0};

	memcpy(whole, given.data, min_u64(given.length, sizeof whole));
	decode_in_place(d, TYPE(d, tcp_ao_add), (struct bytes){whole, SIZE(d, tcp_ao_add)});
}
