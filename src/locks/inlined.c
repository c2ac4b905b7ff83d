#include "locks/inlined.h"

#include "base/memory.h"
#include "locks/frame_code.h"
#include "locks/roles.h"

enum lock_kind inlined_lock_kind(struct inlined_locks *locks, struct unwinder *unwinder,
				 struct variables *variables, const struct waiter_view *waiter,
				 const struct frame *caller)
{
	const enum lock_kind *known = map_get(&locks->by_frame_id, caller->id);

	if (known)
		return *known;

	const struct frame *frames[INLINE_DEPTH_LIMIT];
	size_t count = variables_inlined_at(variables, waiter, frame_code(unwinder, waiter, caller),
					    frames);
	unsigned state = ON_BARE_FUTEX;

	for (size_t i = 0; i < count; i++)
		state = role_applied_to(role_of(&locks->roles, frames[i]), state);

	enum lock_kind kind = kind_in(role_applied_to(role_of(&locks->roles, caller), state));
	if (!waiter->limit || !waiter->limit->was_missed)
		map_put(&locks->by_frame_id, caller->id,
			memcpy(xcalloc(1, sizeof kind), &kind, sizeof kind));
	return kind;
}

void inlined_locks_release(struct inlined_locks *locks)
{
	map_release(&locks->by_frame_id, free);
	map_release(&locks->roles, free);
}
