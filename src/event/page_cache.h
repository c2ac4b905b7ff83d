/* Many small reads of a thread that stands still, as few reads of whole pages. */
#pragma once

#include "event/source.h"

#define CACHED_PAGE_SIZE 4096
#define CACHED_PAGE_COUNT 48

/* Set `memory`, and leave the rest zero. */
struct page_cache {
	struct source *memory;
	size_t fetched; /* Set it to 0 once the thread has run. */
	remote_ptr addresses[CACHED_PAGE_COUNT];
	bool readable[CACHED_PAGE_COUNT];
	uint8_t *pages;
};

size_t page_cache_read(struct page_cache *cache, remote_ptr address, void *into, size_t length);
void page_cache_release(struct page_cache *cache);
