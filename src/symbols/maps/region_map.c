#include "symbols/maps/region_map.h"

#include "base/memory.h"
#include "proc/entry.h"

void region_map_release(struct region_map *map)
{
	for (size_t i = 0; i < map->count; i++)
		free(map->items[i].name);
	free(map->items);
	*map = (struct region_map){0};
}

void region_map_read(struct region_map *map, pid_t tid)
{
	AUTO_BUFFER struct buffer listing = {0};
	AUTO_BUFFER struct buffer name = {0};
	struct named_region item = {0};

	region_map_release(map);
	if (proc_read(tid, "maps", &listing) < 0)
		return;
	for (const char *line = buffer_string(&listing); maps_next(&line, &item.region, &name);) {
		item.name = (char *)buffer_string(&name);
		region_map_put(map, &item);
	}
}

static size_t first_ending_after(const struct region_map *map, remote_ptr address)
{
	size_t low = 0, high = map->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (map->items[middle].region.end > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

const struct named_region *region_map_find(const struct region_map *map, remote_ptr address)
{
	size_t index = first_ending_after(map, address);

	return index < map->count && map->items[index].region.start <= address ? &map->items[index]
									       : NULL;
}

static void insert_copy(struct region_map *map, size_t index, struct named_region item)
{
	item.name = item.name ? xstrdup(item.name) : NULL;
	map->items = array_grow(map->items, map->count, &map->capacity, sizeof item);
	memmove(map->items + index + 1, map->items + index, (map->count++ - index) * sizeof item);
	map->items[index] = item;
}

/* Makes ADDRESS a boundary, and returns the index of the first region from there on. */
static size_t split_at(struct region_map *map, remote_ptr address)
{
	size_t index = first_ending_after(map, address);

	if (index == map->count || map->items[index].region.start >= address)
		return index;

	struct named_region upper = map->items[index];
	if (upper.region.inode)
		upper.region.offset += address - upper.region.start;
	upper.region.start = map->items[index].region.end = address;
	insert_copy(map, index + 1, upper);
	return index + 1;
}

void region_map_put(struct region_map *map, const struct named_region *item)
{
	if (item->region.start >= item->region.end)
		return;

	size_t first = split_at(map, item->region.start);
	size_t after = split_at(map, item->region.end);

	for (size_t i = first; i < after; i++)
		free(map->items[i].name);
	if (after > first)
		memmove(map->items + first, map->items + after,
			(map->count - after) * sizeof *item);
	map->count -= after - first;
	insert_copy(map, first, *item);
}

bool named_regions_agree(const struct named_region *a, const struct named_region *b)
{
	const struct region *x = &a->region, *y = &b->region;

	return a->name && b->name && x->inode == y->inode &&
	       (!x->inode ||
		(x->device == y->device && x->start - x->offset == y->start - y->offset));
}
