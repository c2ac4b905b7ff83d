#include "base/memory.h"

#include "base/diagnostics.h"

#include <string.h>

static void *or_die(void *allocation)
{
	if (!allocation)
		die("Out of memory");
	return allocation;
}

void *xcalloc(size_t count, size_t size)
{
	return or_die(calloc(count ? count : 1, size));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	return or_die(reallocarray(old, count ? count : 1, size));
}

char *xstrdup(const char *text)
{
	return or_die(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
	return or_die(strndup(text, length));
}

void *array_grow(void *items, size_t count, size_t *capacity, size_t size)
{
	if (count < *capacity)
		return items;
	*capacity = count ? count * 2 : 8;
	return xreallocarray(items, *capacity, size);
}
