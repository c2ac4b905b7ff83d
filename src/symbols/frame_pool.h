/* Owns the frames and their names, one copy of each, for the whole run. */
#pragma once

#include "base/map.h"
#include "event/stack.h"
#include "symbols/demangle.h"

/* All zero is an empty pool. */
struct frame_pool {
	struct map texts, frames; /* By hash; after a collision, by the next number. */
	struct map demangled;     /* By the address of a text. */
	struct demangler demangler;
};

void frame_pool_release(struct frame_pool *pool);

const char *frame_pool_text(struct frame_pool *pool, const char *text, size_t length);
/* The same for the name of a function, which is demangled. */
const char *frame_pool_symbol(struct frame_pool *pool, const char *name, size_t length);

/* The frame that equals LIKE but for its id. LIKE's texts must be the pool's, or a module's path.
 */
const struct frame *frame_pool_get(struct frame_pool *pool, const struct frame *like);
/* From the kernel's own spelling of a place, as in "fuse_lookup+0x66/0x1a0 [fuse]". */
const struct frame *frame_pool_kernel(struct frame_pool *pool, const char *text);
