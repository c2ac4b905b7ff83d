/* Many small reads of a thread that stands still, as few reads of whole blocks. */
#pragma once

#include "event/source.h"

/* Whole pages of an interpreter's heap cost more to copy than the reads that they save. */
#define CACHED_BLOCK_SIZE 1024
#define CACHED_BLOCK_COUNT 64

/* Set `memory`, and leave the rest zero. */
struct block_cache {
	struct source *memory;
	size_t fetched; /* Set it to 0 once the thread has run. */
	remote_ptr addresses[CACHED_BLOCK_COUNT];
	bool readable[CACHED_BLOCK_COUNT], used[CACHED_BLOCK_COUNT];
	size_t latest;
	uint8_t *blocks;
};

size_t block_cache_read(struct block_cache *cache, remote_ptr address, void *into, size_t length);
/* Returns how many blocks have been used, and could be read. */
size_t block_cache_list(const struct block_cache *cache, remote_ptr addresses[CACHED_BLOCK_COUNT]);
/* Replaces its contents by COUNT blocks that the caller has put into `blocks`. */
void block_cache_adopt(struct block_cache *cache, const remote_ptr *addresses, size_t count);
void block_cache_release(struct block_cache *cache);
