/* What only a snapshot knows of a thread: what it waits for, and the tasks that it could run. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define HOLDER_LIMIT 1024
#define FIGURE_COUNT 4
#define NO_FIGURE (-1)

/* Recordings store the values of these three: only append. */
enum resource_kind {
	RESOURCE_CHILD,
	RESOURCE_PIPE_DATA, /* Figures: bytes in it, capacity. */
	RESOURCE_PIPE_ROOM,
	RESOURCE_FIFO_OPENER,
	/* Figures: bytes received and unread, bytes to send, and the same two of the peer. */
	RESOURCE_SOCKET_DATA,
	RESOURCE_SOCKET_ROOM,
	RESOURCE_CONNECTION,
	RESOURCE_FILE_LOCK,
	RESOURCE_SEMAPHORE, /* Figures: the set's id, the number in it, the value. */
	RESOURCE_SHARED_FUTEX,
	RESOURCE_DESCRIPTOR, /* Of any other kind. */
	RESOURCE_MOUNT,
	/* These two are not waited for. */
	RESOURCE_KERNEL_CODE,
	RESOURCE_DESCENDANTS, /* Those that were to be shown, and are not. */
	RESOURCE_KIND_COUNT,
};

/* What may end a wait although no holder runs. */
enum wait_escape {
	ESCAPE_TIMEOUT = 1 << 0,
	ESCAPE_ANYONE = 1 << 1, /* Such as a client, or another machine. */
	ESCAPE_UNSEEN_HOLDER = 1 << 2,
	ESCAPE_SIGNAL = 1 << 3,
	ESCAPE_PROGRESS = 1 << 4, /* The thread ran during the look, or data is on its way. */
	ESCAPE_ANY = (1 << 5) - 1,
};

enum holder_state {
	HOLDER_PRESENT,
	HOLDER_EXITED,
	HOLDER_UNSEEN, /* It is none of the threads that are shown. */
	HOLDER_UNREADABLE,
};

/* A process that could end the wait. */
struct holder {
	pid_t pid;
	enum holder_state state;
	char name[16];
};

/* A thread that waits for several goes on when any is ready. */
struct resource {
	enum resource_kind kind;
	unsigned escapes;
	int fd;                    /* -1 for none. */
	const char *name, *detail; /* May be NULL. */
	int64_t figures[FIGURE_COUNT];
	struct holder *holders;
	size_t holder_count;
};

static inline bool resource_is_awaited(const struct resource *resource)
{
	return resource->kind < RESOURCE_KERNEL_CODE;
}

/* A goroutine, or a task of asyncio. */
struct language_task {
	bool is_goroutine;
	uint64_t id;
	const char *name, *state, *awaited; /* Any may be NULL. */
};

/* A list that owns its texts and holders. All zero is an empty one. */
struct resources {
	struct resource *items;
	size_t count, capacity;
};

/* Returns the copy, which is valid until the next one is added. */
struct resource *resources_add(struct resources *list, const struct resource *resource);
void resources_release(struct resources *list);
