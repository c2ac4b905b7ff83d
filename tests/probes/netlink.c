/* Netlink messages, good and bad. sendto must be injected, so that the kernel sees none of them. */
#include "probe.h"

#include <linux/genetlink.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <sys/socket.h>

#define ROOM 65536
#define UNBOUND MAX_LINKS
#define ADD(type, ...) add(&(type){__VA_ARGS__}, sizeof(type))

static int sockets[UNBOUND + 1];
static uint8_t *edge;
static uint8_t text[ROOM];
static size_t length;

static void add(const void *data, size_t size)
{
	memcpy(text + length, data, size);
	length += size;
}

static void add_pattern(size_t size)
{
	fill_pattern(text + length, size);
	length += size;
}

static void add_zeros(size_t size)
{
	memset(text + length, 0, size);
	length += size;
}

/* Each of these returns where its header is, for end(). */
static size_t begin_message(int type, int flags)
{
	add_zeros(-length % NLA_ALIGNTO);
	ADD(struct nlmsghdr, .nlmsg_type = type, .nlmsg_flags = flags, .nlmsg_seq = 7);
	return length - NLMSG_HDRLEN;
}

static size_t begin_attribute(int type)
{
	add_zeros(-length % NLA_ALIGNTO);
	ADD(struct nlattr, .nla_type = type);
	return length - NLA_HDRLEN;
}

static void set_length(size_t start, uint16_t size)
{
	memcpy(text + start, &size, sizeof size);
}

static void end(size_t start)
{
	set_length(start, length - start);
}

static void add_attribute(int type, const void *data, size_t size)
{
	size_t start = begin_attribute(type);

	add(data, size);
	end(start);
}

static void begin_with_header(int type, int flags, uint8_t family, size_t size)
{
	length = 0;
	begin_message(type, flags);
	add(&family, 1);
	add_zeros(size - 1);
}

static void send_part(int protocol, size_t claimed, size_t readable)
{
	raw(SYS_sendto, sockets[protocol], memcpy(edge - readable, text, readable), claimed);
}

static void send_all(int protocol)
{
	send_part(protocol, length, length);
	length = 0;
}

static void send_message(int protocol)
{
	end(0);
	send_all(protocol);
}

static void sweep_types(int protocol, int first, int last)
{
	for (int type = first; type <= last; type++) {
		size_t start = begin_message(type, 0x70d);

		add_pattern(protocol == NETLINK_AUDIT ? 0 : 24);
		end(start);
		if (type % 16 == 15 || type == last)
			send_all(protocol);
	}
}

static void send_types(void)
{
	for (int protocol = 0; protocol <= UNBOUND; protocol++)
		if (sockets[protocol] && protocol != NETLINK_KOBJECT_UEVENT)
			sweep_types(protocol, 3, protocol == NETLINK_ROUTE ? 127 : 47);
	for (int hundred = 1000; hundred <= 2000; hundred += 100)
		sweep_types(NETLINK_AUDIT, hundred, hundred + 47);
	for (int subsystem = 1; subsystem <= 13; subsystem++)
		sweep_types(NETLINK_NETFILTER, subsystem << 8, subsystem << 8 | 35);
}

/* Where a set of attributes is found. */
struct place {
	int protocol, type, family, header_size;
	int last;    /* The last attribute to try. */
	int path[3]; /* The attributes around it. */
};

#define LINK NETLINK_ROUTE, RTM_NEWLINK, AF_UNSPEC, 16
#define BRIDGE NETLINK_ROUTE, RTM_NEWLINK, AF_BRIDGE, 16
#define ROUTE(type, size) NETLINK_ROUTE, type, AF_INET, size
#define ROUTE6(type, size) NETLINK_ROUTE, type, AF_INET6, size
#define DIAG(family, size) NETLINK_SOCK_DIAG, SOCK_DIAG_BY_FAMILY, family, size
#define CONTROL NETLINK_GENERIC, NLMSG_MIN_TYPE, 1, 4

static const struct place places[] = {
	{LINK, 71, {0}},
	{LINK, 14, {IFLA_VFINFO_LIST, IFLA_VF_INFO}},
	{LINK, 9, {IFLA_VFINFO_LIST, IFLA_VF_INFO, IFLA_VF_STATS}},
	{LINK, 2, {IFLA_VFINFO_LIST, IFLA_VF_INFO, IFLA_VF_VLAN_LIST}},
	{LINK, 8, {IFLA_PORT_SELF}},
	{LINK, 2, {IFLA_AF_SPEC, AF_INET}},
	{LINK, 10, {IFLA_AF_SPEC, AF_INET6}},
	{LINK, 9, {IFLA_XDP}},
	{LINK, 6, {IFLA_LINKINFO}},
	{BRIDGE, 46, {IFLA_PROTINFO}},
	{BRIDGE, 7, {IFLA_AF_SPEC}},
	{ROUTE(RTM_NEWADDR, 8), 12, {0}},
	{ROUTE6(RTM_NEWADDR, 8), 12, {0}},
	{ROUTE6(RTM_NEWROUTE, 12), 32, {0}},
	{ROUTE(RTM_NEWROUTE, 12), 18, {RTA_METRICS}},
	{ROUTE(RTM_NEWNEIGH, 12), 18, {0}},
	{ROUTE(RTM_NEWRULE, 12), 31, {0}},
	{ROUTE(RTM_NEWQDISC, 20), 17, {0}},
	{ROUTE(RTM_NEWQDISC, 20), 9, {TCA_STATS2}},
	{ROUTE(RTM_NEWQDISC, 20), 3, {TCA_STAB}},
	{ROUTE(RTM_NEWACTION, 4), 6, {0}},
	{ROUTE(RTM_NEWACTION, 4), 11, {1, 1}},
	{ROUTE(RTM_NEWNEIGHTBL, 4), 10, {0}},
	{ROUTE(RTM_NEWNEIGHTBL, 4), 20, {NDTA_PARMS}},
	{ROUTE6(RTM_NEWADDRLABEL, 12), 3, {0}},
	{ROUTE(RTM_GETDCB, 4), 17, {0}},
	{ROUTE(RTM_NEWNETCONF, 4), 10, {0}},
	{ROUTE(RTM_NEWMDB, 8), 2, {1, 1}},
	{ROUTE(RTM_NEWMDB, 8), 2, {2}},
	{ROUTE(RTM_NEWNSID, 4), 6, {0}},
	{ROUTE(RTM_NEWSTATS, 12), 6, {0}},
	{ROUTE(RTM_NEWSTATS, 12), 5, {IFLA_STATS_LINK_XSTATS, LINK_XSTATS_TYPE_BRIDGE}},
	{ROUTE(RTM_NEWNEXTHOP, 8), 14, {0}},
	{NETLINK_ROUTE, RTM_NEWCACHEREPORT, RTNL_FAMILY_IPMR, 4, 7, {0}},
	{NETLINK_ROUTE, RTM_NEWCACHEREPORT, RTNL_FAMILY_IP6MR, 4, 7, {0}},
	{DIAG(AF_UNIX, 16), 8, {0}},
	{DIAG(AF_INET, 72), 21, {0}},
	{DIAG(AF_INET6, 72), 5, {INET_DIAG_ULP_INFO, INET_ULP_INFO_TLS}},
	{DIAG(AF_INET6, 72), 11, {INET_DIAG_ULP_INFO, INET_ULP_INFO_MPTCP}},
	{DIAG(AF_NETLINK, 28), 5, {0}},
	{DIAG(AF_PACKET, 16), 8, {0}},
	{DIAG(AF_SMC, 64), 6, {0}},
	{CONTROL, 11, {0}},
	{CONTROL, 3, {CTRL_ATTR_OPS, 1}},
	{CONTROL, 3, {CTRL_ATTR_MCAST_GROUPS, 1}},
	{CONTROL, 13, {CTRL_ATTR_POLICY, 1, 1}},
};

static const size_t sizes[] = {1, 4, 8, 16, 40, 256};

/* strace cuts a link's own address at 7 bytes. */
static bool is_link_address(const struct place *place, int type)
{
	return place->type == RTM_NEWLINK && !place->path[0] &&
	       (type == IFLA_ADDRESS || type == IFLA_BROADCAST || type == IFLA_PERM_ADDRESS);
}

static void add_sizes(int type, bool is_short)
{
	for (size_t i = 0; i < (is_short ? 2 : COUNT_OF(sizes)); i++) {
		size_t start = begin_attribute(type);

		add_pattern(sizes[i]);
		end(start);
	}
}

static void send_place(const struct place *place)
{
	for (int first = 0; first <= place->last; first += 5) {
		size_t starts[COUNT_OF(place->path)];
		size_t depth = 0;

		begin_with_header(place->type, 0, place->family, place->header_size);
		for (; depth < COUNT_OF(starts) && place->path[depth]; depth++)
			starts[depth] = begin_attribute(place->path[depth]);
		for (int type = first; type < first + 5 && type <= place->last; type++)
			add_sizes(type, is_link_address(place, type));
		while (depth)
			end(starts[--depth]);
		send_message(place->protocol);
	}
}

/* Each attribute alone, of sizes that end inside a member, and with its end in unmapped memory. */
static void send_cuts_of(const struct place *place)
{
	static const size_t cuts[][2] = {{2, 0},   {3, 0},   {6, 0},    {10, 0}, {18, 0},
					 {34, 0},  {4, 1},   {8, 1},    {16, 1}, {40, 20},
					 {40, 40}, {256, 1}, {256, 130}};

	for (int type = 0; type <= place->last; type++) {
		for (size_t i = 0; i < COUNT_OF(cuts) && !is_link_address(place, type); i++) {
			size_t starts[COUNT_OF(place->path) + 1];
			size_t depth = 0;

			begin_with_header(place->type, 0, place->family, place->header_size);
			for (; depth < COUNT_OF(place->path) && place->path[depth]; depth++)
				starts[depth] = begin_attribute(place->path[depth]);
			starts[depth++] = begin_attribute(type);
			add_pattern(cuts[i][0]);
			while (depth)
				end(starts[--depth]);
			end(0);
			send_part(place->protocol, length, length - cuts[i][1]);
		}
	}
}

static void send_cuts(void)
{
	for (size_t i = 0; i < COUNT_OF(places); i++)
		send_cuts_of(&places[i]);
}

/* For a tracer that takes this socket for one of SELinux or of the crypto API. */
static void send_disguised(void)
{
	static const size_t sizes_of_reports[] = {1, 4, 64, 68, 76, 144};
	const size_t algorithm_size = 208;

	sweep_types(NETLINK_USERSOCK, 3, 31);
	for (int type = NLMSG_MIN_TYPE; type < NLMSG_MIN_TYPE + 6; type++) {
		for (size_t size = 1; size < 1000; size *= 3) {
			begin_with_header(type, 0, 'a', size);
			end(0);
			send_part(NETLINK_USERSOCK, length, length);
			send_part(NETLINK_USERSOCK, length, length - 1);
		}
	}
	for (int type = 0; type < 25; type++) {
		for (size_t i = 0; i < COUNT_OF(sizes_of_reports); i++) {
			begin_with_header(NLMSG_MIN_TYPE, 0, 'a', algorithm_size);

			size_t start = begin_attribute(type);
			add_pattern(sizes_of_reports[i]);
			if (i % 2)
				text[length - 2] = 0;
			end(start);
			end(0);
			send_part(NETLINK_USERSOCK, length, length);
			send_part(NETLINK_USERSOCK, length, length - 1);
		}
	}
}

static void send_link_data(const char *kind, int kind_type, int data_type, int last)
{
	for (int first = 0; first <= last; first += 5) {
		begin_with_header(RTM_NEWLINK, 0, AF_UNSPEC, sizeof(struct ifinfomsg));

		size_t info = begin_attribute(IFLA_LINKINFO);
		add_attribute(kind_type, kind, strlen(kind) + 1);

		size_t data = begin_attribute(data_type);
		for (int type = first; type < first + 5; type++)
			add_sizes(type, false);
		end(data);
		end(info);
		send_message(NETLINK_ROUTE);
	}
}

/* A family's operations are named after its commands. */
static void send_operations(const char *family)
{
	for (int first = 0; first < 180; first += 30) {
		begin_with_header(NLMSG_MIN_TYPE, 0, 1, 4);
		add_attribute(CTRL_ATTR_FAMILY_NAME, family, strlen(family) + 1);

		size_t operations = begin_attribute(CTRL_ATTR_OPS);
		size_t operation = begin_attribute(1);
		for (int id = first; id < first + 30; id++)
			add_attribute(CTRL_ATTR_OP_ID, &id, sizeof id);
		end(operation);
		end(operations);
		send_message(NETLINK_GENERIC);
	}
}

static void send_attributes(void)
{
	static const char *const families[] = {
		"nlctrl",  "devlink", "ethtool",   "IOAM6",       "mptcp_pm", "netdev",
		"nl80211", "SEG6",    "TASKSTATS", "tcp_metrics", "thermal",
	};

	for (size_t i = 0; i < COUNT_OF(families); i++)
		send_operations(families[i]);
	begin_with_header(SOCK_DIAG_BY_FAMILY, 0, AF_INET, 72);
	add_attribute(INET_DIAG_SOCKOPT, &(uint16_t){0x0852}, sizeof(uint16_t));
	send_message(NETLINK_SOCK_DIAG);
	for (size_t i = 0; i < COUNT_OF(places); i++)
		send_place(&places[i]);
	send_link_data("bridge", IFLA_INFO_KIND, IFLA_INFO_DATA, 51);
	send_link_data("bridge", IFLA_INFO_SLAVE_KIND, IFLA_INFO_SLAVE_DATA, 0);
	send_link_data("tun", IFLA_INFO_KIND, IFLA_INFO_DATA, 10);
	send_link_data("can", IFLA_INFO_KIND, IFLA_INFO_XSTATS, 0);
	send_link_data("other", IFLA_INFO_KIND, IFLA_INFO_DATA, 0);
}

static void send_diag_requests(void)
{
	static const uint8_t families[] = {AF_UNIX,    AF_INET,   AF_INET6,
					   AF_NETLINK, AF_PACKET, AF_SMC};

	for (size_t i = 0; i < COUNT_OF(families); i++) {
		for (int type = DCCPDIAG_GETSOCK; type <= SOCK_DIAG_BY_FAMILY; type++) {
			begin_with_header(type, NLM_F_REQUEST | NLM_F_DUMP, families[i], 1);
			add_pattern(63);
			send_message(NETLINK_SOCK_DIAG);
		}
	}
	for (uint8_t code = 0; code < 15; code++) {
		uint8_t program[28] = {code, 4, 8, 0, code % 2 ? AF_INET : AF_INET6, 8, 0, 0, 80};

		begin_with_header(SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, AF_INET, 56);
		add_attribute(INET_DIAG_REQ_BYTECODE, program, sizeof program);
		send_message(NETLINK_SOCK_DIAG);
	}
}

static void add_route(void)
{
	size_t start = begin_message(RTM_NEWROUTE, NLM_F_REQUEST | NLM_F_CREATE);

	ADD(struct rtmsg, .rtm_family = AF_INET, .rtm_dst_len = 8, .rtm_table = RT_TABLE_MAIN);
	add_attribute(RTA_DST, "\x0a\0\0", 4);
	add_attribute(RTA_OIF, &(int){1}, sizeof(int));
	end(start);
}

static void send_next_hops(void)
{
	add_route();

	size_t hops = begin_attribute(RTA_MULTIPATH);
	for (int i = 0; i < 2; i++) {
		size_t hop = length;

		ADD(struct rtnexthop, .rtnh_flags = RTNH_F_ONLINK, .rtnh_ifindex = 1);
		add_attribute(RTA_VIA, (uint8_t[18]){i ? AF_INET6 : AF_INET, 0, 127, [17] = 1},
			      i ? 18 : 6);
		add_zeros(2);
		end(hop);
	}
	end(hops);
	send_message(NETLINK_ROUTE);
}

static void add_error(int error, int flags)
{
	begin_message(NLMSG_ERROR, flags);
	ADD(int, error);
	add_route();
	if (flags & NLM_F_CAPPED)
		length = NLMSG_LENGTH(sizeof(struct nlmsgerr));
	if (flags & NLM_F_ACK_TLVS) {
		add_attribute(NLMSGERR_ATTR_MSG, "no way", 7);
		add_attribute(NLMSGERR_ATTR_COOKIE, "\1\2\3", 4);
	}
	end(0);
}

/* Cut short by its length, and by the end of memory, at every byte. */
static void send_every_cut(int protocol)
{
	for (size_t size = 0; size <= length; size++) {
		send_part(protocol, size, size);
		send_part(protocol, length, size);
	}
	length = 0;
}

static void send_edges(void)
{
	static const int errors[] = {0, -ENOENT, 2, -5000};

	for (size_t i = 0; i < COUNT_OF(errors); i++) {
		add_error(errors[i], (int)i * NLM_F_CAPPED);
		send_all(NETLINK_ROUTE);
	}
	add_error(-EINVAL, NLM_F_ACK_TLVS);
	send_every_cut(NETLINK_ROUTE);

	add_route();
	size_t done = begin_message(NLMSG_DONE, NLM_F_MULTI);
	ADD(int, -EINTR);
	end(done);
	send_every_cut(NETLINK_ROUTE);

	for (uint16_t size = 0; size < 20; size++) {
		add_route();
		set_length(NLMSG_LENGTH(sizeof(struct rtmsg)), size);
		send_all(NETLINK_ROUTE);
	}
	for (int i = 0; i < 40; i++)
		end(begin_message(NLMSG_NOOP, 0));
	send_all(NETLINK_ROUTE);
	raw(SYS_sendto, sockets[NETLINK_ROUTE], NULL, 32);

	add("libudev", 8);
	add_pattern(32);
	add("A=b", 4);
	send_every_cut(NETLINK_KOBJECT_UEVENT);
}

static void send_what_strace_gets_wrong(void)
{
	begin_with_header(RTM_NEWLINK, 0, AF_BRIDGE, sizeof(struct ifinfomsg));
	add_attribute(IFLA_ADDRESS, "\1\2\3\4\5\6", 6);
	send_message(NETLINK_ROUTE);

	begin_with_header(RTM_GETNEIGH, 0, AF_BRIDGE, sizeof(struct ndmsg));
	send_message(NETLINK_ROUTE);
	send_operations("wireguard");

	add_route();
	add_attribute(RTA_MULTIPATH, (uint8_t[16]){0}, 16);
	send_message(NETLINK_ROUTE);

	begin_message(NLMSG_ERROR, NLM_F_ACK_TLVS);
	ADD(int, -EINVAL);
	size_t request = begin_message(RTM_GETLINK, 0);
	add_zeros(1);
	end(request);
	add_attribute(NLMSGERR_ATTR_MSG, "odd", 4);
	send_message(NETLINK_ROUTE);

	for (int depth = 0; depth < 1000; depth++) {
		set_length(begin_message(NLMSG_ERROR, 0), UINT16_MAX);
		ADD(int, 0);
	}
	send_all(NETLINK_ROUTE);
}

static void open_sockets(void)
{
	static const int protocols[] = {
		NETLINK_ROUTE, NETLINK_USERSOCK,  NETLINK_SOCK_DIAG,      NETLINK_XFRM,
		NETLINK_AUDIT, NETLINK_NETFILTER, NETLINK_KOBJECT_UEVENT, NETLINK_GENERIC,
	};
	struct sockaddr_nl address = {.nl_family = AF_NETLINK};

	for (size_t i = 0; i < COUNT_OF(protocols); i++) {
		int fd = socket(AF_NETLINK, SOCK_RAW, protocols[i]);

		REQUIRE(fd > 0 && bind(fd, (struct sockaddr *)&address, sizeof address) == 0);
		sockets[protocols[i]] = fd;
	}
	sockets[UNBOUND] = socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
}

int main(int argc, char **argv)
{
	REQUIRE(raw(SYS_sendto, -1) == 0);
	open_sockets();
	edge = (uint8_t *)edge_alloc(ROOM) + ROOM;

	probe_begin();
	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "types")) {
			send_types();
			send_diag_requests();
			send_next_hops();
		} else if (!strcmp(argv[i], "attributes")) {
			send_attributes();
		} else if (!strcmp(argv[i], "cuts")) {
			send_cuts();
		} else if (!strcmp(argv[i], "disguised")) {
			send_disguised();
		} else if (!strcmp(argv[i], "edges")) {
			send_edges();
		} else {
			send_what_strace_gets_wrong();
		}
	}
	probe_end();
	return 0;
}
