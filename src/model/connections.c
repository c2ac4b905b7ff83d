/* Follows each socket from its connect or accept, and says what a call has done on it. */
#include "abi/names.h"
#include "base/memory.h"
#include "generated/protocols.h"
#include "model/addresses.h"
#include "model/bytes_moved.h"
#include "model/parts.h"

#include <errno.h>
#include <stdlib.h>

#define SOCKET_TYPE_MASK 0xf

static void replace(char **text, const char *by)
{
	char *copy = by && *by ? xstrdup(by) : NULL;

	free(*text);
	*text = copy;
}

/* ENDS is as in "TCP:[1.2.3.4:5->6.7.8.9:80". A Unix socket's peer has no name there. */
static void take_ends(struct open_file *file, struct bytes ends)
{
	AUTO_FREE char *text = xstrndup((const char *)ends.data, ends.length);
	const char *arrow = strstr(text, "->");

	file->is_datagram = strncmp(text, "UDP", 3) == 0;
	if (arrow && (file->is_datagram || strncmp(text, "TCP", 3) == 0)) {
		file->role = SOCKET_CONNECTED;
		replace(&file->remote, arrow + 2);
	}
}

/* A descriptor from before the trace is looked up once, when it first moves bytes. */
void connections_adopt(const struct event *entry, int fd)
{
	struct descriptor_table *table = entry->thread->effects->descriptors;
	struct source *source = entry->source;
	struct bytes value;

	if (descriptors_find(table, fd) || fd < 0 ||
	    !source->fact(source, FACT_FD_PATH, (uint32_t)fd, &value))
		return;

	struct open_file *file = open_file_new();
	descriptors_put(table, fd, file, false);
	if (!bytes_remove_prefix(&value, "socket:["))
		return;
	file->role = SOCKET_NEW;
	entry->thread->effects->has_adopted_socket = true;
	if (source->fact(source, FACT_SOCKET_ENDS, (uint32_t)fd, &value))
		take_ends(file, value);
	else
		replace(&file->remote, UNKNOWN_ADDRESS);
}

static bool is_serving(const struct open_file *file)
{
	return file->role >= SOCKET_BOUND;
}

static void address_news(struct connection_news *news, const struct open_file *file)
{
	news->remote = file->remote;
	news->served = is_serving(file) ? file->local : NULL;
	news->is_datagram = file->is_datagram;
}

/* The call has shown how a connect that did not block has ended. */
static void settle(struct open_file *file, const struct event *exit, int error)
{
	struct connection_news *news = &exit->thread->effects->news;

	if (file->role != SOCKET_CONNECTING)
		return;
	file->role = error ? SOCKET_FAILED : SOCKET_CONNECTED;
	address_news(news, file);
	news->error = error;
	if (!error && !file->is_datagram)
		news->connect_ns = max_u64(exit->monotonic_ns - file->connect_started_ns, 1);
}

static bool means_later(int error)
{
	return error == EAGAIN || error == EINPROGRESS || error == EALREADY || error == EINTR ||
	       errno_means_restart(error);
}

static void take_connect(struct open_file *file, const struct event *exit)
{
	struct call_effects *effects = exit->thread->effects;
	int error = exit->call->error;

	if (!effects->address.length || (error == EISCONN && file->role != SOCKET_CONNECTING))
		return;
	if (file->role != SOCKET_CONNECTING) {
		replace(&file->remote, buffer_string(&effects->address));
		file->role = SOCKET_CONNECTING;
		file->connect_started_ns = exit->call->entered_ns;
		address_news(&effects->news, file);
		effects->news.is_new = true;
	}
	/* A Unix socket's EAGAIN is final. */
	if (!means_later(error) || error == EAGAIN)
		settle(file, exit, error == EISCONN ? 0 : error);
}

static void announce(struct open_file *file, struct connection_news *news)
{
	/* The port that the kernel has chosen is known only after a getsockname. */
	if (file->is_announced || !file->local ||
	    (file->role != SOCKET_LISTENING && !file->is_datagram) ||
	    bytes_remove_suffix(&(struct bytes){(const uint8_t *)file->local, strlen(file->local)},
				":0"))
		return;
	file->is_announced = true;
	address_news(news, file);
}

static void take_bind(struct open_file *file, const struct event *exit)
{
	struct call_effects *effects = exit->thread->effects;

	if (!effects->address.length)
		return;
	if (exit->call->error) {
		effects->news = (struct connection_news){.served = buffer_string(&effects->address),
							 .is_datagram = file->is_datagram,
							 .error = exit->call->error};
		return;
	}
	replace(&file->local, buffer_string(&effects->address));
	file->role = SOCKET_BOUND;
	announce(file, &effects->news);
}

static void take_accept(const struct open_file *listener, struct open_file *file,
			struct call_effects *effects)
{
	address_drop_port(&effects->address);
	file->role = SOCKET_ACCEPTED;
	replace(&file->remote, buffer_string(&effects->address));
	replace(&file->local, listener && listener->local ? listener->local : UNKNOWN_ADDRESS);
	address_news(&effects->news, file);
	effects->news.is_new = true;
}

static void time_reply(struct open_file *file, const struct event *exit, bool is_write)
{
	if (is_write) {
		file->request_sent_ns = exit->call->entered_ns;
	} else if (file->request_sent_ns) {
		exit->thread->effects->news.reply_ns =
			max_u64(exit->monotonic_ns - file->request_sent_ns, 1);
		file->request_sent_ns = 0;
	}
}

static void take_transfer(struct open_file *file, const struct event *exit, bool is_write)
{
	struct call_effects *effects = exit->thread->effects;
	struct connection_news *news = &effects->news;
	int error = exit->call->error;

	if (means_later(error))
		return;
	if (effects->address.length && file->role != SOCKET_CONNECTED &&
	    file->role != SOCKET_ACCEPTED) {
		if (file->is_announced)
			address_drop_port(&effects->address);
		else if (file->is_datagram)
			file->role = SOCKET_NEW;
		replace(&file->remote, buffer_string(&effects->address));
	}
	settle(file, exit, error);
	address_news(news, file);
	news->error = error;
	if (error || exit->call->result <= 0)
		return;
	*(is_write ? &news->bytes_written : &news->bytes_read) = bytes_moved_by(exit).count;
	if (!is_serving(file))
		time_reply(file, exit, is_write);
}

static void take_question(struct open_file *file, const struct event *exit)
{
	struct call_effects *effects = exit->thread->effects;
	int pending = call_socket_error(exit);

	if (pending >= 0) {
		settle(file, exit, pending);
	} else if (call_is(exit->call, "getpeername")) {
		settle(file, exit, 0);
	} else if (call_is(exit->call, "listen")) {
		file->role = SOCKET_LISTENING;
		announce(file, &effects->news);
	} else if (call_is(exit->call, "getsockname") && effects->address.length &&
		   (file->role == SOCKET_BOUND || file->role == SOCKET_LISTENING)) {
		replace(&file->local, buffer_string(&effects->address));
		announce(file, &effects->news);
	}
}

static void take_new_socket(const struct event *exit)
{
	struct call_effects *effects = exit->thread->effects;
	struct descriptor *made = descriptors_find(effects->descriptors, (int)exit->call->result);

	if (made && call_has(exit->call, CALL_ACCEPTS)) {
		take_accept(effects->file, made->file, effects);
	} else if (made && call_is(exit->call, "socket")) {
		made->file->role = SOCKET_NEW;
		made->file->is_datagram = (exit->call->args[1] & SOCKET_TYPE_MASK) == K_SOCK_DGRAM;
	}
}

void connections_leave(const struct event *exit)
{
	struct call_effects *effects = exit->thread->effects;
	struct open_file *file = effects->file;
	const struct call *call = exit->call;

	if (call_takes(call, ARG_TO) || call_takes(call, ARG_FROM)) {
		if (file && file->role)
			take_transfer(file, exit, call_takes(call, ARG_TO));
		else if (effects->from && effects->from->role)
			take_transfer(effects->from, exit, false);
	} else if (!call->syscall || !(call->syscall->classes & CLASS_NET)) {
		return;
	} else if (call_has(call, CALL_NAMES_ADDRESS)) {
		/* The socket may be from before the trace. */
		if (!file && call->error != EBADF) {
			file = effects->file = open_file_new();
			descriptors_put(effects->descriptors, (int)call->args[0],
					open_file_hold(file), false);
		}
		if (file)
			(call_has(call, CALL_CONNECTS) ? take_connect : take_bind)(file, exit);
	} else if (!call->error && effects->may_open) {
		take_new_socket(exit);
	} else if (!call->error && file) {
		take_question(file, exit);
	}
}
