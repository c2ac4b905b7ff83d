/* A hash table from 64-bit keys to pointers that are not NULL. All zero is an empty one. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct map_slot {
	uint64_t key;
	void *value;
};

struct map {
	struct map_slot *slots;
	size_t capacity;
	size_t count;
};

void *map_get(const struct map *map, uint64_t key);
void map_put(struct map *map, uint64_t key, void *value);
/* Returns the value that the key had, or NULL. */
void *map_remove(struct map *map, uint64_t key);
/* Leaves an empty map. RELEASE_VALUE may be NULL. */
void map_release(struct map *map, void (*release_value)(void *));

/* The next value from *CURSOR on, or NULL. The map must not change during a walk. */
void *map_next(const struct map *map, size_t *cursor);

#define MAP_FOR_EACH(map, type, item)                                                              \
	for (struct { size_t cursor, passes; } item##_walk = {0, 0}; !item##_walk.passes++;)       \
		for (__typeof__(type) *(item); ((item) = map_next(map, &item##_walk.cursor));)
