#include "event/snapshot.h"

#include "base/memory.h"

#include <string.h>

struct resource *resources_add(struct resources *list, const struct resource *resource)
{
	list->items = array_grow(list->items, list->count, &list->capacity, sizeof *list->items);

	struct resource *copy = &list->items[list->count++];

	*copy = *resource;
	copy->name = resource->name ? xstrdup(resource->name) : NULL;
	copy->detail = resource->detail ? xstrdup(resource->detail) : NULL;
	copy->holders = xcalloc(resource->holder_count + 1, sizeof *copy->holders);
	for (size_t i = 0; i < resource->holder_count; i++)
		copy->holders[i] = resource->holders[i];
	return copy;
}

void resources_release(struct resources *list)
{
	for (size_t i = 0; i < list->count; i++) {
		free((char *)list->items[i].name);
		free((char *)list->items[i].detail);
		free(list->items[i].holders);
	}
	free(list->items);
	*list = (struct resources){0};
}
