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
	bool readable[CACHED_PAGE_COUNT], used[CACHED_PAGE_COUNT];
	size_t latest;
	uint8_t *pages;
};

size_t page_cache_read(struct page_cache *cache, remote_ptr address, void *into, size_t length);
/* Returns how many pages have been used, and could be read. */
size_t page_cache_list(const struct page_cache *cache, remote_ptr addresses[CACHED_PAGE_COUNT]);
/* Replaces its contents by COUNT pages that the caller has put into `pages`. */
void page_cache_adopt(struct page_cache *cache, const remote_ptr *addresses, size_t count);
void page_cache_release(struct page_cache *cache);
