/* What a description cannot spell in the addresses of families that few programs use. */
#include "generated/sockaddr_rare.h"

#include "decode/arrays.h"
#include "generated/sockaddr.h"

#define CALLSIGN_LENGTH 6
#define AX25_ADDRESS_SIZE 7
#define INET6_SCOPE_OFFSET 24

/* For values that are better known by their numbers: the name is only ever a comment. */
static void emit_commented(struct decoder *d, const struct constant_table *table, uint64_t value)
{
	enum constant_style style = d->out->constants;

	if (style == CONSTANTS_NAMED)
		d->out->constants = CONSTANTS_VERBOSE;
	emit_constant(d->out, table, value);
	d->out->constants = style;
}

void decode_rxrpc_service(struct decoder *d, uint64_t service)
{
	emit_commented(d, TABLE(d, rxrpc_service), service);
}

void decode_ieee802154_address_type(struct decoder *d, uint64_t type)
{
	emit_commented(d, TABLE(d, ieee802154_address_type), type);
}

void decode_algorithm_flags(struct decoder *d, uint64_t flags)
{
	emit_commented(d, TABLE(d, algorithm_flags), flags);
}

void decode_llcp_access_point(struct decoder *d, uint64_t point)
{
	emit_commented(d, TABLE(d, llcp_access_point), point);
}

void decode_ieee802154_network(struct decoder *d, uint64_t network)
{
	emit_commented(d, TABLE(d, ieee802154_network), network);
}

void decode_ieee802154_short_address(struct decoder *d, uint64_t address)
{
	emit_commented(d, TABLE(d, ieee802154_short_address), address);
}

void decode_tipc_scope(struct decoder *d, uint64_t scope)
{
	bool is_negative = (int64_t)scope < 0;

	if (!is_negative) {
		emit_constant(d->out, TABLE(d, tipc_scope), scope);
		return;
	}
	emit_begin(d->out, GROUP_WORD);
	emit_decoration(d->out, "-");
	emit_constant(d->out, TABLE(d, tipc_scope), -scope);
	emit_end(d->out);
}

/* The family is shown whatever the length, and an IPv6 scope is shown whole or not at all. */
void decode_rxrpc_transport(struct decoder *d, struct bytes room, uint64_t length)
{
	if (FIELD(d, room, rxrpc_transport, _family) == K_AF_INET6 && length > INET6_SCOPE_OFFSET)
		length = SIZE(d, rxrpc_inet6);
	decode_in_place(d, TYPE(d, rxrpc_transport),
			slice(room, 0, max_u64(length, SIZE(d, address_family))));
}

void decode_more_fields(struct decoder *d, struct bytes unused)
{
	(void)unused;
	emit_mark(d->out, MARK_MORE);
}

void decode_ipx_network(struct decoder *d, uint64_t network)
{
	emit_begin_labeled(d->out, GROUP_CONVERSION, "htonl");
	emit_hex(d->out, network);
	emit_end(d->out);
}

void decode_hci_device(struct decoder *d, uint64_t device)
{
	emit_begin_labeled(d->out, GROUP_CONVERSION, "htobs");
	emit_unsigned(d->out, device);
	emit_end(d->out);
}

/* A number without a name is counted from START, the first of its dynamic range, if not 0. */
static void emit_l2cap_number(struct decoder *d, const struct constant_table *table, uint64_t value,
			      uint64_t start)
{
	enum constant_style style = emit_constant_style(d->out);

	emit_begin_labeled(d->out, GROUP_CONVERSION, "htobs");
	if (!start || constant_name(table, value) || style == CONSTANTS_RAW) {
		emit_constant(d->out, table, value);
	} else {
		if (style == CONSTANTS_VERBOSE)
			emit_hex(d->out, value);
		emit_begin(d->out, style == CONSTANTS_VERBOSE ? GROUP_HINT : GROUP_WORD);
		emit_constant(d->out, table, start);
		emit_decoration(d->out, "+");
		emit_unsigned(d->out, value - start);
		emit_end(d->out);
	}
	emit_end(d->out);
}

void decode_l2cap_psm(struct decoder *d, uint64_t psm)
{
	uint64_t start = psm >= K_L2CAP_PSM_DYN_START ? K_L2CAP_PSM_DYN_START : 0;

	if (psm >= K_L2CAP_PSM_LE_DYN_START && psm <= K_L2CAP_PSM_LE_DYN_END)
		start = K_L2CAP_PSM_LE_DYN_START;
	emit_l2cap_number(d, TABLE(d, l2cap_psm), psm, start);
}

void decode_l2cap_cid(struct decoder *d, uint64_t cid)
{
	emit_l2cap_number(d, TABLE(d, l2cap_cid), cid,
			  cid >= K_L2CAP_CID_DYN_START ? K_L2CAP_CID_DYN_START : 0);
}

/* An AX.25 address has six characters and a number, each shifted left by a bit. */
struct callsign {
	char text[CALLSIGN_LENGTH + 1];
	unsigned number;
	bool is_printable;
	bool is_valid; /* Its text says all that its bytes do. */
};

static struct callsign parse_callsign(struct bytes address)
{
	struct callsign sign = {.is_printable = true, .is_valid = true};
	size_t length = 0;

	for (size_t i = 0; i < CALLSIGN_LENGTH; i++) {
		char c = (char)(address.data[i] >> 1);
		bool is_legal = (c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z');

		sign.text[i] = c;
		/* "*" and "/" could end the comment. */
		if (c < ' ' || c > '~' || c == '*' || c == '/')
			sign.is_printable = false;
		if ((address.data[i] & 1) || (c != ' ' && (!is_legal || length != i)))
			sign.is_valid = false;
		if (c != ' ')
			length = i + 1;
	}
	sign.text[length] = '\0';
	sign.number = address.data[CALLSIGN_LENGTH] >> 1 & 0xf;
	if (address.data[CALLSIGN_LENGTH] != sign.number << 1 || (!length && sign.number))
		sign.is_valid = false;
	return sign;
}

static void emit_callsign(struct decoder *d, const struct callsign *sign, enum group group)
{
	emit_begin(d->out, group);
	if (sign->text[0] || sign->number) {
		emit_decoration(d->out, sign->text);
		emit_decoration(d->out, "-");
		emit_unsigned(d->out, sign->number);
	} else {
		emit_decoration(d->out, "*");
	}
	emit_end(d->out);
}

void decode_ax25_address(struct decoder *d, struct bytes address)
{
	enum constant_style style = emit_constant_style(d->out);
	struct callsign sign = {0};

	if (address.length == AX25_ADDRESS_SIZE)
		sign = parse_callsign(address);
	if (sign.is_valid && style == CONSTANTS_NAMED) {
		emit_callsign(d, &sign, GROUP_WORD);
		return;
	}
	emit_begin(d->out, GROUP_STRUCT);
	emit_key(d->out, "ax25_call");
	emit_string(d->out, address, STRING_HEX);
	emit_end(d->out);
	if (sign.is_printable && (!sign.is_valid || style != CONSTANTS_RAW))
		emit_callsign(d, &sign, GROUP_HINT);
}

/* A station, and the repeaters that lead to it if there are any or there is room for them. */
void decode_ax25_route(struct decoder *d, struct bytes address)
{
	int64_t count = (int64_t)FIELD(d, address, ax25_station, sax25_ndigis);
	struct bytes repeaters = slice(address, SIZE(d, ax25_station), SIZE_MAX);
	uint64_t wanted = count > 0 ? min_u64((uint64_t)count, K_AX25_MAX_DIGIS) : 0;
	uint64_t present = repeaters.length / AX25_ADDRESS_SIZE;
	uint64_t shown = min_u64(wanted, present);

	if (d->options->abbreviate)
		shown = min_u64(shown, d->options->string_limit);
	if (!count && !repeaters.length) {
		decode_fields(d, TYPE(d, ax25_station), address);
		return;
	}
	emit_key(d->out, "fsa_ax25");
	decode_in_place(d, TYPE(d, ax25_station), address);
	if (wanted) {
		emit_key(d->out, "fsa_digipeater");
		emit_begin(d->out, GROUP_ARRAY);
		for (size_t i = 0; i < shown; i++)
			decode_ax25_address(
				d, slice(repeaters, i * AX25_ADDRESS_SIZE, AX25_ADDRESS_SIZE));
		if (wanted > shown)
			emit_mark(d->out, MARK_MORE);
		emit_end(d->out);
	}
	if (present > K_AX25_MAX_DIGIS || repeaters.length % AX25_ADDRESS_SIZE)
		emit_mark(d->out, MARK_MORE);
}
