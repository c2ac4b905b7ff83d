#include "event/page_cache.h"

#include "base/memory.h"

/* NULL if it cannot be read. */
static const uint8_t *page_at(struct page_cache *cache, remote_ptr address)
{
	size_t count = min_u64(cache->fetched, CACHED_PAGE_COUNT),
	       slot = cache->latest < count && cache->addresses[cache->latest] == address
			      ? cache->latest + 1
			      : count;

	while (slot && cache->addresses[slot - 1] != address)
		slot--;
	if (!slot--) {
		if (!cache->pages)
			cache->pages = xreallocarray(NULL, CACHED_PAGE_COUNT, CACHED_PAGE_SIZE);
		slot = cache->fetched++ % CACHED_PAGE_COUNT;
		cache->addresses[slot] = address;
		cache->readable[slot] = cache->memory->read(cache->memory, address,
							    cache->pages + slot * CACHED_PAGE_SIZE,
							    CACHED_PAGE_SIZE) == CACHED_PAGE_SIZE;
	}
	cache->used[cache->latest = slot] = true;
	return cache->readable[slot] ? cache->pages + slot * CACHED_PAGE_SIZE : NULL;
}

size_t page_cache_read(struct page_cache *cache, remote_ptr address, void *into, size_t length)
{
	size_t done = 0;

	if (length > CACHED_PAGE_SIZE)
		return cache->memory->read(cache->memory, address, into, length);
	while (done < length) {
		size_t skip = (address + done) % CACHED_PAGE_SIZE;
		size_t part = min_u64(CACHED_PAGE_SIZE - skip, length - done);
		const uint8_t *page = page_at(cache, address + done - skip);

		if (!page)
			break;
		memcpy((uint8_t *)into + done, page + skip, part);
		done += part;
	}
	return done;
}

size_t page_cache_list(const struct page_cache *cache, remote_ptr addresses[CACHED_PAGE_COUNT])
{
	size_t count = 0;

	for (size_t i = 0; i < min_u64(cache->fetched, CACHED_PAGE_COUNT); i++) {
		if (cache->used[i] && cache->readable[i])
			addresses[count++] = cache->addresses[i];
	}
	return count;
}

void page_cache_adopt(struct page_cache *cache, const remote_ptr *addresses, size_t count)
{
	cache->fetched = count;
	for (size_t i = 0; i < count; i++) {
		cache->addresses[i] = addresses[i];
		cache->readable[i] = true;
		cache->used[i] = false;
	}
}

void page_cache_release(struct page_cache *cache)
{
	free(cache->pages);
}
