#include "tracer/facts.h"

#include "base/files.h"
#include "tracer/proc.h"
#include "tracer/socket_facts.h"

#include <net/if.h>
#include <stdio.h>
#include <unistd.h>

static bool look_up_fd_path(pid_t tid, uint64_t fd, struct buffer *value)
{
	char name[32];

	snprintf(name, sizeof name, "fd/%d", (int)fd);
	return read_proc_link(tid, name, value) == 0;
}

static bool look_up_interface(pid_t tid, uint64_t index, struct buffer *value)
{
	char name[IF_NAMESIZE];

	/* In another namespace, the index means an interface that we cannot see. */
	if (!proc_same_namespace(tid, getpid(), "ns/net") || !if_indextoname((unsigned)index, name))
		return false;
	value->length = 0;
	buffer_add_text(value, name);
	return true;
}

bool fact_look_up(pid_t tid, enum fact_kind kind, uint64_t key, struct buffer *value)
{
	switch (kind) {
	case FACT_FD_PATH:
		return look_up_fd_path(tid, key, value);
	case FACT_INTERFACE_NAME:
		return look_up_interface(tid, key, value);
	case FACT_SOCKET_PROTOCOL:
		return socket_protocol(tid, (int)key, value);
	case FACT_NETLINK_FAMILY:
		return socket_netlink_family(tid, (int)key, value);
	default:
		return false;
	case FACT_CWD:
		return read_proc_link(tid, "cwd", value) == 0;
	}
	return false;
}
