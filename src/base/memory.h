/* Allocation that ends the program when memory runs out. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

__attribute__((returns_nonnull)) void *xcalloc(size_t count, size_t size);
__attribute__((returns_nonnull)) void *xreallocarray(void *old, size_t count, size_t size);
__attribute__((returns_nonnull)) char *xstrdup(const char *text);
__attribute__((returns_nonnull)) char *xstrndup(const char *text, size_t length);

/* Returns ITEMS, which holds COUNT items of SIZE bytes, with room for one more. */
__attribute__((returns_nonnull)) void *array_grow(void *items, size_t count, size_t *capacity,
						  size_t size);

static inline void free_variable(void *variable)
{
	free(*(void **)variable);
}

#define AUTO_FREE __attribute__((cleanup(free_variable)))
