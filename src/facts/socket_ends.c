#include "facts/sockets.h"
#include "proc/descriptors.h"

#include "facts/sock_diag.h"
#include <arpa/inet.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/netlink_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/stat.h>

#define SETTLED_SLOTS 256

struct protocol {
	const char *name;
	uint8_t family;
	uint8_t number;
};

static const struct protocol protocols[] = {
	{"UNIX", AF_UNIX, 0},
	{"UNIX-STREAM", AF_UNIX, 0},
	{"NETLINK", AF_NETLINK, NDIAG_PROTO_ALL},
	{"TCP", AF_INET, IPPROTO_TCP},
	{"TCPv6", AF_INET6, IPPROTO_TCP},
	{"UDP", AF_INET, IPPROTO_UDP},
	{"UDPv6", AF_INET6, IPPROTO_UDP},
	{"UDPLITE", AF_INET, IPPROTO_UDPLITE},
	{"UDPLITEv6", AF_INET6, IPPROTO_UDPLITE},
	{"DCCP", AF_INET, IPPROTO_DCCP},
	{"DCCPv6", AF_INET6, IPPROTO_DCCP},
	{"SCTP", AF_INET, IPPROTO_SCTP},
	{"SCTPv6", AF_INET6, IPPROTO_SCTP},
	{"L2TP/IP", AF_INET, 115},
	{"L2TP/IPv6", AF_INET6, 115},
	{"PING", AF_INET, IPPROTO_ICMP},
	{"PINGv6", AF_INET6, IPPROTO_ICMPV6},
	{"RAW", AF_INET, IPPROTO_RAW},
	{"RAWv6", AF_INET6, IPPROTO_RAW},
};

struct query {
	const struct protocol *protocol;
	uint32_t inode;
	struct buffer *text;
	bool is_settled; /* The answer will not change. */
};

static void add_endpoint(struct buffer *text, int family, const void *address, uint16_t port)
{
	char written[INET6_ADDRSTRLEN] = "";

	inet_ntop(family, address, written, sizeof written);
	buffer_printf(text, family == AF_INET6 ? "[%s]:%u" : "%s:%u", written, ntohs(port));
}

static void spell_inet(const struct socket_state *socket, struct buffer *text)
{
	static const uint8_t nowhere[sizeof(struct in6_addr)];

	add_endpoint(text, socket->family, socket->local_address, socket->local_port);
	if (socket->remote_port || memcmp(socket->remote_address, nowhere, sizeof nowhere) != 0) {
		buffer_add_text(text, "->");
		add_endpoint(text, socket->family, socket->remote_address, socket->remote_port);
	}
}

static void spell_unix(const struct socket_state *socket, struct buffer *text)
{
	struct bytes name = socket->name;

	buffer_add_unsigned(text, socket->inode);
	if (socket->peer)
		buffer_printf(text, "->%u", socket->peer);
	if (name.length) {
		buffer_add_char(text, '\0');
		buffer_add(text, name.data,
			   name.data[0] ? strnlen((const char *)name.data, name.length)
					: name.length);
	}
}

static void spell_netlink(const struct socket_state *socket, struct buffer *text)
{
	static const char *const families[] = {
		"ROUTE",          "UNUSED",    "USERSOCK",  "FIREWALL",      "SOCK_DIAG",
		"NFLOG",          "XFRM",      "SELINUX",   "ISCSI",         "AUDIT",
		"FIB_LOOKUP",     "CONNECTOR", "NETFILTER", "IP6_FW",        "DNRTMSG",
		"KOBJECT_UEVENT", "GENERIC",   NULL,        "SCSITRANSPORT", "ECRYPTFS",
		"RDMA",           "CRYPTO",    "SMC"};
	uint8_t family = socket->netlink_family;

	if (family < ARRAY_LENGTH(families) && families[family])
		buffer_printf(text, "%s:%u", families[family], socket->peer);
	else
		buffer_printf(text, "%u", family);
}

static bool describe_inet(struct query *query, const struct inet_diag_msg *socket)
{
	const struct inet_diag_sockid *id = &socket->id;

	if (socket->idiag_inode != query->inode)
		return false;
	spell_inet(&(struct socket_state){.family = socket->idiag_family,
					  .local_address = id->idiag_src,
					  .remote_address = id->idiag_dst,
					  .local_port = id->idiag_sport,
					  .remote_port = id->idiag_dport},
		   query->text);
	query->is_settled = query->protocol->number == IPPROTO_TCP &&
			    (socket->idiag_state == TCP_LISTEN || id->idiag_dport);
	return true;
}

static bool describe_unix(struct query *query, const struct unix_diag_msg *socket, size_t size)
{
	struct bytes name = {0};
	uint32_t peer = 0;
	int left = (int)(size - sizeof *socket);

	for (const struct rtattr *attribute = (const void *)(socket + 1); RTA_OK(attribute, left);
	     attribute = RTA_NEXT(attribute, left)) {
		if (attribute->rta_type == UNIX_DIAG_NAME)
			name = (struct bytes){RTA_DATA(attribute), RTA_PAYLOAD(attribute)};
		else if (attribute->rta_type == UNIX_DIAG_PEER)
			memcpy(&peer, RTA_DATA(attribute), sizeof peer);
	}
	spell_unix(&(struct socket_state){.inode = query->inode, .peer = peer, .name = name},
		   query->text);
	query->is_settled = peer && socket->udiag_type != SOCK_DGRAM;
	return true;
}

static bool describe_netlink(struct query *query, const struct netlink_diag_msg *socket)
{
	if (socket->ndiag_ino != query->inode)
		return false;
	spell_netlink(&(struct socket_state){.netlink_family = socket->ndiag_protocol,
					     .peer = socket->ndiag_portid},
		      query->text);
	return true;
}

static bool describe(void *context, const struct nlmsghdr *message)
{
	struct query *query = context;

	if (query->protocol->family == AF_UNIX)
		return describe_unix(query, NLMSG_DATA(message), NLMSG_PAYLOAD(message, 0));
	if (query->protocol->family == AF_NETLINK)
		return describe_netlink(query, NLMSG_DATA(message));
	return describe_inet(query, NLMSG_DATA(message));
}

static bool ask_kernel(pid_t tid, struct query *query)
{
	uint8_t family = query->protocol->family;
	struct {
		struct nlmsghdr header;
		union {
			struct inet_diag_req_v2 inet;
			struct unix_diag_req local;
			struct netlink_diag_req netlink;
		};
	} request = {{sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP, 0, 0},
		     {{0}}};

	if (family == AF_UNIX) {
		request.header.nlmsg_flags = NLM_F_REQUEST;
		request.local =
			(struct unix_diag_req){.sdiag_family = family,
					       .udiag_ino = query->inode,
					       .udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_PEER,
					       .udiag_cookie = {~0U, ~0U}};
	} else if (family == AF_NETLINK) {
		request.netlink = (struct netlink_diag_req){
			.sdiag_family = family, .sdiag_protocol = query->protocol->number};
	} else {
		request.inet = (struct inet_diag_req_v2){.sdiag_family = family,
							 .sdiag_protocol = query->protocol->number,
							 .idiag_states = ~(1U << TCP_TIME_WAIT)};
	}
	return sock_diag_ask(tid, &request.header, describe, query);
}

static const struct protocol *find_protocol(const char *name)
{
	for (size_t i = 0; i < ARRAY_LENGTH(protocols); i++) {
		if (strcmp(protocols[i].name, name) == 0)
			return &protocols[i];
	}
	return NULL;
}

bool socket_ends_spell(const struct socket_state *socket, struct buffer *value)
{
	if (!find_protocol(buffer_string(value)))
		return false;
	buffer_add_text(value, ":[");
	if (!socket->is_listed)
		buffer_add_unsigned(value, socket->inode);
	else if (socket->family == AF_UNIX)
		spell_unix(socket, value);
	else if (socket->family == AF_NETLINK)
		spell_netlink(socket, value);
	else
		spell_inet(socket, value);
	return true;
}

bool socket_ends(pid_t tid, int fd, struct buffer *value)
{
	/* Finding a TCP socket means listing them all. An inode is the same for every thread. */
	static struct {
		uint32_t inode;
		struct buffer text;
	} settled[SETTLED_SLOTS];
	struct statx file;

	if (!proc_fd_status(tid, fd, &file))
		return false;

	struct query query = {.inode = (uint32_t)file.stx_ino, .text = value};
	__auto_type slot = &settled[query.inode % SETTLED_SLOTS];
	if (slot->inode == query.inode) {
		value->length = 0;
		buffer_add(value, slot->text.data, slot->text.length);
		return true;
	}
	if (!socket_protocol(tid, fd, value) ||
	    !(query.protocol = find_protocol(buffer_string(value))))
		return false;
	buffer_add_text(value, ":[");
	if (!ask_kernel(tid, &query))
		buffer_add_unsigned(value, query.inode);
	if (query.is_settled) {
		slot->inode = query.inode;
		slot->text.length = 0;
		buffer_add(&slot->text, value->data, value->length);
	}
	return true;
}
