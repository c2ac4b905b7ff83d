/* Waits for a socket, and for whoever has its other end. */
#include "facts/sockets.h"
#include "proc/descriptors.h"
#include "waits/search.h"
#include "waits/socket_table.h"

#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/time.h>

static const char *state_name(const struct listed_socket *socket)
{
	static const char *const names[] = {NULL,         "ESTABLISHED", "SYN_SENT",  "SYN_RECV",
					    "FIN_WAIT1",  "FIN_WAIT2",   "TIME_WAIT", "CLOSE",
					    "CLOSE_WAIT", "LAST_ACK",    "LISTEN",    "CLOSING"};

	return !socket->is_unix && socket->state < ARRAY_LENGTH(names) ? names[socket->state]
								       : NULL;
}

static const char *spell(pid_t tid, int fd, struct buffer *name)
{
	if (!socket_ends(tid, fd, name)) {
		proc_fd_path(tid, fd, name);
		return buffer_string(name);
	}

	/* The address of a Unix socket follows a NUL, and begins with another if it is abstract. */
	char separator = ',';

	for (char *nul; (nul = memchr(name->data, 0, name->length)); separator = '@')
		*nul = separator;
	buffer_add_char(name, ']');
	return buffer_string(name);
}

static void add_owners(struct search *search, struct resource *resource, uint32_t inode)
{
	char link[32];

	snprintf(link, sizeof link, "socket:[%u]", inode);
	for (const struct holding *each = census_files_like(search->census, link); each;
	     each = each->next)
		resource_add_holder(search, resource, each->process->is.pid);
}

static unsigned timeout_escape(const struct search *search, int fd, enum direction direction)
{
	struct timeval limit;

	if (call_has(search->call, CALL_POLLS))
		return 0;
	if (!proc_socket_option(search->waiter->tid, fd,
				direction == TO_READ ? SO_RCVTIMEO : SO_SNDTIMEO, &limit,
				sizeof limit))
		return ESCAPE_UNSEEN_HOLDER;
	return timerisset(&limit) ? ESCAPE_TIMEOUT : 0;
}

/* TCP moves data by its own timers, with no process at work. */
static bool is_in_transit(const struct listed_socket *socket, const struct listed_socket *peer,
			  enum direction direction)
{
	return !socket->is_unix &&
	       (direction == TO_READ ? peer->unsent : !socket->is_probing || !peer->unread);
}

static void follow_peer(struct search *search, struct resource *resource,
			const struct listed_socket *socket, enum direction direction)
{
	pid_t tid = search->waiter->tid;
	const struct listed_socket *peer = socket_table_peer(search->census, tid, socket);
	const struct listed_socket *listener = socket_table_listener(search->census, tid, socket);
	const struct listed_socket *other = listener ? listener : peer;

	if (peer) {
		resource->figures[2] = peer->unread;
		resource->figures[3] = peer->unsent;
		resource->escapes |= is_in_transit(socket, peer, direction) ? ESCAPE_PROGRESS : 0;
	}
	if (other && other->inode)
		add_owners(search, resource, other->inode);
	if (!other || !socket->is_stream || listener)
		resource->escapes |= ESCAPE_ANYONE;
}

void find_socket_wait(struct search *search, int fd, const struct statx *file,
		      enum direction direction)
{
	AUTO_BUFFER struct buffer name = {0};
	pid_t tid = search->waiter->tid;
	const struct listed_socket *socket =
		socket_table_find(search->census, tid, (uint32_t)file->stx_ino);
	bool connects = call_has(search->call, CALL_ACCEPTS) ||
			call_has(search->call, CALL_CONNECTS) ||
			(socket && (socket->state == TCP_LISTEN || socket->state == TCP_SYN_SENT));
	struct resource *resource =
		search_add(search,
			   connects               ? RESOURCE_CONNECTION
			   : direction == TO_READ ? RESOURCE_SOCKET_DATA
						  : RESOURCE_SOCKET_ROOM,
			   fd, spell(tid, fd, &name), socket ? state_name(socket) : NULL);

	resource->escapes = timeout_escape(search, fd, direction);
	if (connects || !socket) {
		resource->escapes |= ESCAPE_ANYONE;
		return;
	}
	resource->figures[0] = socket->unread;
	resource->figures[1] = socket->unsent;
	follow_peer(search, resource, socket, direction);
	if (resource->holder_count || !(resource->escapes & ESCAPE_ANYONE))
		resource_note_unseen_holders(search, resource, file->stx_uid);
	resource_note_own_handlers(search, resource);
}
