/* The values in netlink messages that descriptions cannot print. */
#include "decode/values.h"
#include "decode/arrays.h"
#include "decode/netlink/layout.h"
#include "decode/sockaddr.h"
#include "decode/walk.h"
#include "generated/netlink.h"
#include "generated/netlink_bridge.h"
#include "generated/netlink_diag.h"
#include "generated/netlink_link.h"
#include "generated/netlink_netfilter.h"
#include "generated/netlink_route.h"
#include "generated/netlink_traffic.h"
#include "generated/protocols.h"
#include "generated/sockaddr.h"

#include <arpa/inet.h>

#define MILLISECONDS_PER_SECOND 1000

static void decode_named_elements(struct decoder *d, struct array *array,
				  const struct constant_table *names, bool is_signed)
{
	unsigned storage = (unsigned)array->element_size | (is_signed ? STORAGE_SIGNED : 0);
	enum number_style style = is_signed ? NUMBER_SIGNED : NUMBER_UNSIGNED;

	while (array_next(d, array))
		emit_named_element(d, names, array->taken - 1,
				   storage_load(storage, array->element.bytes, 0), style);
}

void decode_named_array(struct decoder *d, remote_ptr address, uint64_t length, uint64_t which)
{
	const struct {
		const struct constant_table *names;
		size_t size;
		bool is_signed;
	} kinds[] = {
		[K_ARRAY_IPV4_DEVCONF] = {TABLE(d, ipv4_devconf_index), sizeof(int32_t), true},
		[K_ARRAY_IPV6_DEVCONF] = {TABLE(d, devconf_index), sizeof(int32_t), true},
		[K_ARRAY_IPSTATS] = {TABLE(d, ipstats_mib_index), sizeof(uint64_t), false},
		[K_ARRAY_ICMP6STATS] = {TABLE(d, icmp6_mib_index), sizeof(uint64_t), false},
		[K_ARRAY_MEMINFO] = {TABLE(d, sk_meminfo_index), sizeof(uint32_t), false},
	};
	struct array array;

	array_at(d, &array, address, length / kinds[which].size, kinds[which].size);
	decode_named_elements(d, &array, kinds[which].names, kinds[which].is_signed);
}

void decode_by_direction(struct decoder *d, struct bytes counters)
{
	struct array array;

	array_in(d, &array, counters, sizeof(uint64_t));
	decode_named_elements(d, &array, TABLE(d, br_mcast_direction), false);
}

static void decode_next_hop(struct decoder *d, struct record_list *list, struct bytes header,
			    struct span attributes)
{
	decode_in_place(d, TYPE(d, rtnexthop), header);
	if (attributes.length)
		decode_attributes(d, TYPE(d, rta_attributes), list->context, attributes);
}

void decode_next_hops(struct decoder *d, remote_ptr address, uint64_t length, uint64_t family)
{
	struct record_list hops = {
		.header_size = SIZE(d, rtnexthop),
		.length_storage = FIELD_OF(d, rtnexthop, rtnh_len).storage,
		.is_never_cut = true,
		.decode = decode_next_hop,
		.context.family = (uint8_t)family,
	};

	decode_records(d, &hops, (struct span){address, length});
}

void decode_whole_hardware_address(struct decoder *d, struct bytes address)
{
	decode_hardware_address(d, address, K_ARPHRD_VOID);
}

void decode_bare_ipv6_address(struct decoder *d, struct bytes address)
{
	uint8_t whole[sizeof(struct in6_addr)] = {0};
	char text[INET6_ADDRSTRLEN];

	if (!emit_begin_symbolic_bytes(d->out, address))
		return;
	memcpy(whole, address.data, min_u64(address.length, sizeof whole));
	inet_ntop(AF_INET6, whole, text, sizeof text);
	emit_begin_labeled(d->out, GROUP_CONVERSION, "inet_pton");
	emit_decoration(d->out, CONSTANT_NAME "AF_INET6" VALUE);
	emit_string(d->out, (struct bytes){(const uint8_t *)text, strlen(text)}, 0);
	emit_end(d->out);
	emit_end_symbolic(d->out);
}

void decode_gateway(struct decoder *d, remote_ptr address, uint64_t length)
{
	size_t family_size = sizeof(uint16_t);
	struct fetched via;

	if (fetch_bytes(d, address, min_u64(length, SIZE(d, rtvia)), &via)) {
		walk_struct(d, &(struct scope){via.bytes, address, length}, TYPE(d, rtvia));
	} else if (fetch_or_emit_address(d, address, family_size, &via)) {
		emit_begin(d->out, GROUP_STRUCT);
		decode_fields(d, TYPE(d, rtvia_family), via.bytes);
		emit_key(d->out, "rtvia_addr");
		emit_unread(d->out, address + family_size);
		emit_end(d->out);
	}
}

void decode_rtvia_ipv6(struct decoder *d, struct bytes via)
{
	decode_ipv6_field(d, "rtvia_addr", FIELD_BYTES(d, via, rtvia, _ipv6));
}

void decode_mdb_ipv6(struct decoder *d, struct bytes group)
{
	decode_ipv6_field(d, "u", FIELD_BYTES(d, group, br_mdb_address, _ipv6));
}

void decode_md5sig_ipv6(struct decoder *d, struct bytes key)
{
	decode_ipv6_field(d, "tcpm_addr", FIELD_BYTES(d, key, tcp_diag_md5sig, _ipv6));
}

void decode_hostcond_ipv6(struct decoder *d, struct bytes condition)
{
	decode_ipv6_field(d, "addr", FIELD_BYTES(d, condition, inet_diag_hostcond, _ipv6));
}

void decode_sockid_ipv6(struct decoder *d, struct bytes id)
{
	decode_ipv6_field(d, "idiag_src", FIELD_BYTES(d, id, inet6_diag_sockid, _src));
	decode_ipv6_field(d, "idiag_dst", FIELD_BYTES(d, id, inet6_diag_sockid, _dst));
}

void decode_stored_sockaddr(struct decoder *d, struct bytes address)
{
	decode_in_place(d, TYPE(d, sockaddr), address);
}

static void emit_swapped_constant(struct decoder *d, const struct constant_table *table,
				  uint64_t value)
{
	emit_begin_labeled(d->out, GROUP_CONVERSION, "htons");
	emit_constant(d->out, table, value);
	emit_end(d->out);
}

void decode_net_address_family(struct decoder *d, uint64_t family)
{
	emit_swapped_constant(d, TABLE(d, address_family), family);
}

void decode_vlan_protocol(struct decoder *d, uint64_t protocol)
{
	emit_swapped_constant(d, TABLE(d, bridge_vlan_protocol), protocol);
}

void decode_net_nfnl_subsystem(struct decoder *d, uint64_t subsystem)
{
	emit_swapped_constant(d, TABLE(d, nfnl_subsystem), subsystem);
}

/* Unlike net16 and net32, -X does not turn these into bytes. */
void decode_swapped(struct decoder *d, uint64_t value, uint64_t size)
{
	const char *function = size == sizeof(uint32_t) ? "htonl" : "htobe64";

	emit_begin_labeled(d->out, GROUP_CONVERSION, size == sizeof(uint16_t) ? "htons" : function);
	emit_unsigned(d->out, value);
	emit_end(d->out);
}

/* These three may have any size up to 8 bytes. */
void decode_any_ip_protocol(struct decoder *d, struct bytes protocol)
{
	emit_constant(d->out, TABLE(d, ip_protocol), storage_load(sizeof(uint64_t), protocol, 0));
}

void decode_any_ticks(struct decoder *d, struct bytes ticks)
{
	decode_clock_ticks(d, storage_load(sizeof(uint64_t), ticks, 0));
}

void decode_any_milliseconds(struct decoder *d, struct bytes bytes)
{
	uint64_t time = storage_load(sizeof time, bytes, 0);

	emit_unsigned(d->out, time);
	if (!time || emit_constant_style(d->out) == CONSTANTS_RAW)
		return;
	emit_begin(d->out, GROUP_NOTE);
	emit_unsigned(d->out, time / MILLISECONDS_PER_SECOND);
	emit_decoration(d->out, ".");
	emit_padded(d->out, time % MILLISECONDS_PER_SECOND, NUMBER_UNSIGNED, 3);
	emit_decoration(d->out, " s");
	emit_end(d->out);
}

/* The kernel's headers do not export these names, so the number is shown too. */
static void emit_internal_constant(struct decoder *d, const struct constant_table *table,
				   uint64_t value)
{
	enum constant_style style = d->out->constants;

	if (style == CONSTANTS_NAMED)
		d->out->constants = CONSTANTS_VERBOSE;
	emit_constant(d->out, table, value);
	d->out->constants = style;
}

void decode_shutdown_state(struct decoder *d, uint64_t state)
{
	emit_internal_constant(d, TABLE(d, socket_shutdown_flags), state);
}

void decode_smc_decline(struct decoder *d, uint64_t reason)
{
	emit_internal_constant(d, TABLE(d, smc_decline_reason), reason);
}

void decode_unused_sockopt_bits(struct decoder *d, uint64_t bits)
{
	emit_hex(d->out, bits);
	emit_begin(d->out, GROUP_HINT);
	emit_decoration(d->out, "bits 3..8");
	emit_end(d->out);
}

void decode_udev_word(struct decoder *d, uint64_t word)
{
	emit_begin_labeled(d->out, GROUP_CONVERSION, "htonl");
	emit_hex(d->out, word);
	emit_end(d->out);
}
