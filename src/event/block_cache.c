#include "event/block_cache.h"

#include "base/memory.h"

/* NULL if it cannot be read. */
static const uint8_t *block_at(struct block_cache *cache, remote_ptr address)
{
	size_t count = min_u64(cache->fetched, CACHED_BLOCK_COUNT),
	       slot = cache->latest < count && cache->addresses[cache->latest] == address
			      ? cache->latest + 1
			      : count;

	while (slot && cache->addresses[slot - 1] != address)
		slot--;
	if (!slot--) {
		if (!cache->blocks)
			cache->blocks = xreallocarray(NULL, CACHED_BLOCK_COUNT, CACHED_BLOCK_SIZE);
		slot = cache->fetched++ % CACHED_BLOCK_COUNT;
		cache->addresses[slot] = address;
		cache->readable[slot] =
			cache->memory->read(cache->memory, address,
					    cache->blocks + slot * CACHED_BLOCK_SIZE,
					    CACHED_BLOCK_SIZE) == CACHED_BLOCK_SIZE;
	}
	cache->used[cache->latest = slot] = true;
	return cache->readable[slot] ? cache->blocks + slot * CACHED_BLOCK_SIZE : NULL;
}

size_t block_cache_read(struct block_cache *cache, remote_ptr address, void *into, size_t length)
{
	size_t done = 0;

	if (length > CACHED_BLOCK_SIZE)
		return cache->memory->read(cache->memory, address, into, length);
	while (done < length) {
		size_t skip = (address + done) % CACHED_BLOCK_SIZE;
		size_t part = min_u64(CACHED_BLOCK_SIZE - skip, length - done);
		const uint8_t *block = block_at(cache, address + done - skip);

		if (!block)
			break;
		memcpy((uint8_t *)into + done, block + skip, part);
		done += part;
	}
	return done;
}

size_t block_cache_list(const struct block_cache *cache, remote_ptr addresses[CACHED_BLOCK_COUNT])
{
	size_t count = 0;

	for (size_t i = 0; i < min_u64(cache->fetched, CACHED_BLOCK_COUNT); i++) {
		if (cache->used[i] && cache->readable[i])
			addresses[count++] = cache->addresses[i];
	}
	return count;
}

void block_cache_adopt(struct block_cache *cache, const remote_ptr *addresses, size_t count)
{
	cache->fetched = count;
	for (size_t i = 0; i < count; i++) {
		cache->addresses[i] = addresses[i];
		cache->readable[i] = true;
		cache->used[i] = false;
	}
}

void block_cache_release(struct block_cache *cache)
{
	free(cache->blocks);
}
