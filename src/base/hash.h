/* Keys for maps, made of several parts. */
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

/* Of at most LIMIT bytes. TEXT may be NULL. */
static inline uint64_t hash_mix_text(uint64_t hash, const char *text, size_t limit)
{
	for (size_t i = 0; text && i < limit && text[i]; i++)
		hash = (hash ^ (uint8_t)text[i]) * UINT64_C(0x100000001b3);
	return hash;
}

static inline uint64_t hash_mix_bytes(uint64_t hash, const void *data, size_t length)
{
	for (size_t i = 0; i < length; i++)
		hash = hash_mix(hash, ((const uint8_t *)data)[i]);
	return hash;
}
