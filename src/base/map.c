#include "base/map.h"

#include "base/memory.h"

static size_t home_of(const struct map *map, uint64_t key)
{
	return (size_t)((key * UINT64_C(0x9e3779b97f4a7c15)) >> 32) & (map->capacity - 1);
}

/* The key's slot, or the free one where it belongs. */
static struct map_slot *find(const struct map *map, uint64_t key)
{
	size_t index = home_of(map, key);

	while (map->slots[index].value && map->slots[index].key != key)
		index = (index + 1) & (map->capacity - 1);
	return &map->slots[index];
}

static void grow(struct map *map)
{
	struct map old = *map;

	map->capacity = old.capacity ? old.capacity * 2 : 16;
	map->slots = xcalloc(map->capacity, sizeof *map->slots);
	for (size_t i = 0; i < old.capacity; i++) {
		if (old.slots[i].value)
			*find(map, old.slots[i].key) = old.slots[i];
	}
	free(old.slots);
}

void *map_get(const struct map *map, uint64_t key)
{
	return map->count ? find(map, key)->value : NULL;
}

void map_put(struct map *map, uint64_t key, void *value)
{
	if (map->count * 2 >= map->capacity)
		grow(map);

	struct map_slot *slot = find(map, key);
	map->count += !slot->value;
	*slot = (struct map_slot){key, value};
}

void *map_remove(struct map *map, uint64_t key)
{
	void *value = map_get(map, key);
	if (!value)
		return NULL;

	/* Later slots of the run move back, so that no tombstones pile up as threads come and go.
	 */
	size_t mask = map->capacity - 1;
	size_t hole = (size_t)(find(map, key) - map->slots);
	for (size_t next = (hole + 1) & mask; map->slots[next].value; next = (next + 1) & mask) {
		size_t home = home_of(map, map->slots[next].key);

		if (((next - home) & mask) >= ((next - hole) & mask)) {
			map->slots[hole] = map->slots[next];
			hole = next;
		}
	}
	map->slots[hole].value = NULL;
	map->count--;
	return value;
}

void map_release(struct map *map, void (*release_value)(void *))
{
	if (release_value) {
		MAP_FOR_EACH(map, void, value)
			release_value(value);
	}
	free(map->slots);
	*map = (struct map){0};
}

void *map_next(const struct map *map, size_t *cursor)
{
	while (*cursor < map->capacity) {
		void *value = map->slots[(*cursor)++].value;

		if (value)
			return value;
	}
	return NULL;
}
