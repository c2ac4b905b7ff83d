/* The rows of a generated array, as C text. Equal runs of rows are stored once. */
#pragma once

#include "base/buffer.h"
#include "dictionary.h"

/* All zero is an empty one. Index 0 is kept free, to mean none. */
struct pool {
	struct buffer text;
	unsigned count;
	struct dictionary indexes;
};

/* ROWS, which fill COUNT indexes, end in a newline. Returns the first index, or 0 for no rows. */
unsigned pool_add(struct pool *pool, const char *rows, unsigned count);
PRINTF_LIKE(2) unsigned pool_add_row(struct pool *pool, const char *format, ...);
/* For a pool of characters. NAME may be NULL. */
unsigned pool_add_name(struct pool *pool, const char *name);
