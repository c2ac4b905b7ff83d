/* Shortens a deep stack so that it still reaches its start. */
#pragma once

#include "unwind/walk.h"

/* Leaves a list of at most LIMIT frames alone. Inlined native frames do not count. */
void collapse_frames(struct frame_list *list, uint32_t limit, struct frame_pool *pool);
