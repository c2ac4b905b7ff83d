#include "facts/sock_diag.h"

#include "base/files.h"
#include "proc/namespace.h"

#include <linux/sock_diag.h>
#include <sys/socket.h>

static void open_socket(void *fd)
{
	*(int *)fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
}

bool sock_diag_ask(pid_t tid, const struct nlmsghdr *request,
		   bool (*take)(void *context, const struct nlmsghdr *answer), void *context)
{
	struct nlmsghdr reply[32768 / sizeof(struct nlmsghdr)];
	AUTO_CLOSE int diag = -1;

	/* A socket stays in the namespace that it was made in, which may be ours. */
	if (!proc_work_in_namespace(tid, "ns/net", open_socket, &diag))
		open_socket(&diag);
	if (send(diag, request, request->nlmsg_len, 0) < 0)
		return false;
	for (int left; (left = (int)recv(diag, reply, sizeof reply, MSG_DONTWAIT)) > 0;) {
		for (const struct nlmsghdr *message = reply; NLMSG_OK(message, (unsigned)left);
		     message = NLMSG_NEXT(message, left)) {
			if (message->nlmsg_type != SOCK_DIAG_BY_FAMILY)
				return false;
			if (take(context, message))
				return true;
		}
	}
	return false;
}
