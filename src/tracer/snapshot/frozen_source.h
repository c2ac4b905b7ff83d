/* The source for a process that has gone on: what was copied while it was held, and else itself. */
#pragma once

#include "base/map.h"
#include "event/block_cache.h"

#include <sys/types.h>

/* It has no stack. */
struct frozen_source {
	struct source source;
	struct source live; /* Past the copy. */
	struct source uncached;
	struct block_cache heap;
	pid_t tid; /* Whose memory and facts are meant. */
	bool held; /* Whatever is asked for is kept. */
	int memory_fd;
	struct map pages;    /* By address. */
	struct map fd_paths; /* By the fact's key. */
	struct buffer fact, scratch;
};

void frozen_source_init(struct frozen_source *frozen);
void frozen_source_aim(struct frozen_source *frozen, pid_t tid);
/* What `live` has read is kept until this is called. */
void frozen_source_forget_heap(struct frozen_source *frozen);
void frozen_source_release(struct frozen_source *frozen);

/* Keeps the pages from ADDRESS on, up to the first that is unreadable or about LIMIT bytes. */
void frozen_source_keep(struct frozen_source *frozen, remote_ptr address, size_t limit);
