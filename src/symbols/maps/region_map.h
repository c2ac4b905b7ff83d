/* The regions of an address space, kept by us. All zero is an empty one. */
#pragma once

#include "proc/maps.h"

struct named_region {
	struct region region;
	char *name;        /* As in a listing; NULL if nothing is known of what is there. */
	uint64_t since_ns; /* When it was mapped, or 0. */
};

struct region_map {
	struct named_region *items; /* By address. They never overlap. */
	size_t count, capacity;
};

/* Leaves it empty. */
void region_map_release(struct region_map *map);

/* Replaces the contents with what /proc has for thread TID: nothing, if that has ended. */
void region_map_read(struct region_map *map, pid_t tid);

/* Puts a copy of ITEM in the place of whatever it overlaps, as mmap does. */
void region_map_put(struct region_map *map, const struct named_region *item);

/* NULL if nothing is there. The result is valid until the map changes. */
const struct named_region *region_map_find(const struct region_map *map, remote_ptr address);

/* Whether an address that both hold is the same byte of the same file, or in no file. */
bool named_regions_agree(const struct named_region *a, const struct named_region *b);
