#include "symbols/elf/debuginfod.h"

#include "base/diagnostics.h"
#include "base/files.h"
#include "base/memory.h"
#include "symbols/side_process.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* Loaded, not linked: with libcurl and all that it needs, it would slow every start. */
#define LIBRARY "libdebuginfod.so.1"

struct request {
	struct build_id id;
	char *path; /* NULL until it has arrived. */
};

struct reply {
	struct build_id id;
	char path[PATH_MAX]; /* Empty if no server has the file. */
};

struct debuginfod {
	int fd;
	struct request *requests;
	size_t count, capacity;
	size_t sent, unanswered;
};

static bool next_request(int fd, struct build_id *id)
{
	ssize_t length = recv(fd, id, sizeof *id, 0);

	/* If utrace has left a reply unread, this error comes once, ahead of the queue. */
	if (length < 0 && errno == ECONNRESET)
		length = recv(fd, id, sizeof *id, 0);
	return length == sizeof *id;
}

static void serve(int fd)
{
	void *library = dlopen(LIBRARY, RTLD_NOW);
	if (!library)
		return;

	void *(*begin)(void) = dlsym(library, "debuginfod_begin");
	int (*find)(void *session, const unsigned char *id, int length, char **path) =
		dlsym(library, "debuginfod_find_debuginfo");
	void *session = begin && find ? begin() : NULL;
	struct reply reply = {0};

	if (!session || send(fd, "", 1, 0) != 1)
		return;
	while (next_request(fd, &reply.id)) {
		AUTO_FREE char *path = NULL;
		AUTO_CLOSE int file = find(session, reply.id.bytes, (int)reply.id.length, &path);

		snprintf(reply.path, sizeof reply.path, "%s", file >= 0 && path ? path : "");
		send(fd, &reply, offsetof(struct reply, path) + strlen(reply.path) + 1, 0);
	}
}

struct debuginfod *debuginfod_new(void)
{
	struct debuginfod *client = xcalloc(1, sizeof *client);
	const char *servers = getenv("DEBUGINFOD_URLS");
	char ready;

	client->fd = -1;
	if (!servers || !*servers) {
		say("--debuginfod: DEBUGINFOD_URLS names no server, so only the cache is used");
		return client;
	}
	client->fd = side_process_start(SOCK_SEQPACKET, serve);
	if (client->fd < 0 || read_all(client->fd, &ready, 1) != 1)
		say("--debuginfod: cannot load " LIBRARY ", so only the cache is used: install "
		    "libdebuginfod1 (Debian) or elfutils-debuginfod-client (Fedora)");
	return client;
}

void debuginfod_free(struct debuginfod *client)
{
	if (!client)
		return;
	close_variable(&client->fd);
	for (size_t i = 0; i < client->count; i++)
		free(client->requests[i].path);
	free(client->requests);
	free(client);
}

static struct request *find_request(const struct debuginfod *client, const struct build_id *id)
{
	for (size_t i = 0; i < client->count; i++) {
		if (build_id_equal(&client->requests[i].id, id))
			return &client->requests[i];
	}
	return NULL;
}

/* Asking the library would lose the first stacks' names. See debuginfod-client-config(7). */
static char *path_in_cache(const struct build_id *id)
{
	static const struct {
		const char *variable, *folder;
	} caches[] = {
		{"DEBUGINFOD_CACHE_PATH", ""},
		{"HOME", "/.debuginfod_client_cache"},
		{"XDG_CACHE_HOME", "/debuginfod_client"},
		{"HOME", "/.cache/debuginfod_client"},
	};
	AUTO_BUFFER struct buffer path = {0};

	for (size_t i = 0; i < ARRAY_LENGTH(caches); i++) {
		const char *base = getenv(caches[i].variable);
		struct stat status;

		if (!base)
			continue;
		path.length = 0;
		buffer_printf(&path, "%s%s/", base, caches[i].folder);
		for (size_t at = 0; at < id->length; at++)
			buffer_add_digits(&path, id->bytes[at], 16, 2, '0');
		buffer_add_text(&path, "/debuginfo");
		/* An empty file records a failure. */
		if (stat(buffer_string(&path), &status) == 0 && status.st_size)
			return xstrdup(path.data);
	}
	return NULL;
}

static void send_requests(struct debuginfod *client)
{
	for (; client->sent < client->count; client->sent++) {
		const struct request *request = &client->requests[client->sent];

		if (request->path)
			continue;
		if (send(client->fd, &request->id, sizeof request->id,
			 MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
			return;
		client->unanswered++;
	}
}

const char *debuginfod_path(struct debuginfod *client, const struct build_id *id)
{
	const struct request *known = find_request(client, id);

	if (known)
		return known->path;
	client->requests = array_grow(client->requests, client->count, &client->capacity,
				      sizeof *client->requests);
	client->requests[client->count++] = (struct request){*id, path_in_cache(id)};
	send_requests(client);
	return client->requests[client->count - 1].path;
}

bool debuginfod_next_arrival(struct debuginfod *client, struct build_id *id)
{
	struct reply reply;

	while (client->unanswered && recv(client->fd, &reply, sizeof reply, MSG_DONTWAIT) > 0) {
		struct request *request = find_request(client, &reply.id);

		client->unanswered--;
		send_requests(client);
		if (request && reply.path[0]) {
			request->path = xstrdup(reply.path);
			*id = reply.id;
			return true;
		}
	}
	return false;
}
