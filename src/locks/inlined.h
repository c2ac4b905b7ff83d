/* Locks that exist only in headers, such as std::latch, and leave no frame in optimised code. */
#pragma once

#include "base/map.h"
#include "event/lock_wait.h"
#include "locks/variables.h"

/* All zero to begin with. */
struct inlined_locks {
	struct map roles;
	struct map by_frame_id;
};

/* The kind of the lock that is inlined at CALLER, one of the frames that UNWINDER finds. */
enum lock_kind inlined_lock_kind(struct inlined_locks *locks, struct unwinder *unwinder,
				 struct variables *variables, const struct waiter_view *waiter,
				 const struct frame *caller);

void inlined_locks_release(struct inlined_locks *locks);
