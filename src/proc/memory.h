/* A stopped thread's memory. */
#pragma once

#include "event/source.h"

#include <stdbool.h>
#include <sys/types.h>

/* Returns how much of the range's start was readable. A page on a stalled mount is not. */
size_t remote_read(pid_t tid, remote_ptr address, void *into, size_t length);
/* Reads COUNT pieces of SIZE bytes in one call, and returns how many of the first it got. */
size_t remote_read_pieces(pid_t tid, const remote_ptr *addresses, size_t count, size_t size,
			  void *into);
/* Writes to read-only pages too, as a debugger does. */
size_t remote_write_some(pid_t tid, remote_ptr address, const void *data, size_t length);

static inline bool remote_write(pid_t tid, remote_ptr address, const void *data, size_t length)
{
	return remote_write_some(tid, address, data, length) == length;
}

/* remote_read as a source, which has no facts and no stack. */
struct remote_source {
	struct source source;
	pid_t tid;
};

struct remote_source remote_source_of(pid_t tid);

/* Whether the kernel keeps us out of all of it. Says so, once in a run. */
bool remote_memory_is_closed(pid_t tid);
