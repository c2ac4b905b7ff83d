/*
 * Preloaded into a tracer, it makes each NETLINK_USERSOCK socket seem to have the protocol that
 * NETLINK_DISGUISE names. Few kernels have NETLINK_SELINUX and NETLINK_CRYPTO.
 */
#include "probe.h"

#include <linux/netlink.h>
#include <linux/netlink_diag.h>
#include <linux/sock_diag.h>
#include <sys/socket.h>

static ssize_t disguise(void *reply, ssize_t length)
{
	const char *protocol = getenv("NETLINK_DISGUISE");
	ssize_t left = length;

	for (struct nlmsghdr *each = reply; protocol && left > 0 && NLMSG_OK(each, left);
	     each = NLMSG_NEXT(each, left)) {
		struct netlink_diag_msg *socket = NLMSG_DATA(each);

		if (each->nlmsg_type == SOCK_DIAG_BY_FAMILY && socket->ndiag_family == AF_NETLINK &&
		    socket->ndiag_protocol == NETLINK_USERSOCK)
			socket->ndiag_protocol = (uint8_t)strtol(protocol, NULL, 10);
	}
	return length;
}

ssize_t recvmsg(int fd, struct msghdr *message, int flags)
{
	return disguise(message->msg_iov->iov_base, syscall(SYS_recvmsg, fd, message, flags));
}

/* The second column of /proc/net/netlink. */
ssize_t read(int fd, void *buf, size_t nbytes)
{
	const char *protocol = getenv("NETLINK_DISGUISE");
	const size_t column = 17;
	ssize_t length = syscall(SYS_read, fd, buf, nbytes);
	char *end = (char *)buf + length;

	if (!protocol || length < 3 || memcmp(buf, "sk ", 3) != 0)
		return length;
	for (char *row = buf;
	     (row = memchr(row, '\n', (size_t)(end - row))) && ++row + column + 2 < end;)
		if (memcmp(row + column, "2 ", 2) == 0)
			memcpy(row + column, protocol, strlen(protocol));
	return length;
}
