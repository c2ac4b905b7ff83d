#include "facts/sockets.h"

#include "proc/descriptors.h"
#include "proc/entry.h"

#include <linux/genetlink.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

bool socket_protocol(pid_t tid, int fd, struct buffer *value)
{
	AUTO_BUFFER struct buffer link = {0};
	struct statx file;
	char name[64];

	/* Any other file could have a server that is asked, and never answers. */
	if (!proc_fd_status(tid, fd, &file) || !S_ISSOCK(file.stx_mode))
		return false;

	ssize_t length =
		getxattr(proc_fd_link(&link, tid, fd), "system.sockprotoname", name, sizeof name);

	if (length <= 0)
		return false;
	value->length = 0;
	buffer_add(value, name, strnlen(name, (size_t)length));
	return true;
}

bool socket_netlink_family(pid_t tid, int fd, struct buffer *value)
{
	AUTO_BUFFER struct buffer table = {0};
	struct statx file;

	if (!proc_fd_status(tid, fd, &file) || proc_read(tid, "net/netlink", &table) < 0)
		return false;
	buffer_string(&table);
	/* The family is a row's second column, and the inode its last. */
	for (char *rest = table.data, *row; (row = strtok_r(rest, "\n", &rest));) {
		char *end = row + strlen(row);

		while (end > row && end[-1] == ' ')
			*--end = '\0';
		if (strchr(row, ' ') && strtoull(strrchr(row, ' '), NULL, 10) == file.stx_ino) {
			value->length = 0;
			buffer_add_char(value, (char)strtol(strchr(row, ' '), NULL, 10));
			return true;
		}
	}
	return false;
}

/* Ids are the same in every namespace. Unlike a name, an id never makes the kernel load a module.
 */
bool generic_family_name(uint16_t id, struct buffer *value)
{
	struct {
		struct nlmsghdr header;
		struct genlmsghdr command;
		struct nlattr attribute;
		union {
			uint16_t id;
			char name[GENL_NAMSIZ];
		};
	} message = {
		.header.nlmsg_len = NLMSG_LENGTH(GENL_HDRLEN + NLA_HDRLEN + sizeof id),
		.header.nlmsg_type = GENL_ID_CTRL,
		.header.nlmsg_flags = NLM_F_REQUEST,
		.command.cmd = CTRL_CMD_GETFAMILY,
		.attribute = {NLA_HDRLEN + sizeof id, CTRL_ATTR_FAMILY_ID},
		.id = id,
	};
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_GENERIC);

	if (fd < 0)
		return false;

	/* The answer is ready when send returns, and its first attribute is the name. */
	bool is_answered = send(fd, &message, message.header.nlmsg_len, 0) > 0 &&
			   recv(fd, &message, sizeof message, MSG_DONTWAIT) == sizeof message;
	close(fd);
	if (!is_answered || message.header.nlmsg_type != GENL_ID_CTRL ||
	    message.attribute.nla_type != CTRL_ATTR_FAMILY_NAME)
		return false;
	value->length = 0;
	buffer_add(value, message.name, strnlen(message.name, sizeof message.name));
	return true;
}
