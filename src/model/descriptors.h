/* A process's descriptors, as far as its calls have shown them. Threads share a table. */
#pragma once

#include "base/map.h"

#include <stdbool.h>

enum socket_role {
	SOCKET_UNKNOWN, /* Or it is none. */
	SOCKET_NEW,
	SOCKET_CONNECTING,
	SOCKET_CONNECTED,
	SOCKET_FAILED,
	SOCKET_BOUND,
	SOCKET_LISTENING,
	SOCKET_ACCEPTED,
};

/* What descriptors share through dup, fork and SCM_RIGHTS. */
struct open_file {
	size_t references;
	char *name;   /* As -y has it; NULL unless a sink needs it. */
	void *origin; /* What --leaks knows of the call that has opened it. */

	enum socket_role role;
	bool is_datagram;
	bool is_announced;    /* That it listens. */
	char *local, *remote; /* May be NULL. */
	uint64_t connect_started_ns, request_sent_ns;
};

struct descriptor {
	int fd;
	bool closes_on_exec;
	bool is_inherited; /* Through fork. */
	struct open_file *file;
};

struct descriptor_table {
	size_t references;
	struct map by_fd;
};

struct open_file *open_file_new(void);
/* These two take NULL too. */
struct open_file *open_file_hold(struct open_file *file);
void open_file_drop(struct open_file *file);

/* ORIGINAL may be NULL. */
struct descriptor_table *descriptors_copy(const struct descriptor_table *original, bool for_child);
void descriptors_drop(struct descriptor_table *table);

static inline struct descriptor *descriptors_find(const struct descriptor_table *table, int fd)
{
	return map_get(&table->by_fd, (uint32_t)fd);
}

/* Takes the caller's reference to FILE. */
void descriptors_put(struct descriptor_table *table, int fd, struct open_file *file,
		     bool closes_on_exec);
void descriptors_close(struct descriptor_table *table, int fd);
void descriptors_mark_range(struct descriptor_table *table, uint32_t first, uint32_t last);
/* Those in the range; with ONLY_MARKED, those of them that close on exec. */
void descriptors_close_range(struct descriptor_table *table, uint32_t first, uint32_t last,
			     bool only_marked);
