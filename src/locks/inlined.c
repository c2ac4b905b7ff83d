#include "locks/inlined.h"

#include "base/memory.h"
#include "locks/frame_code.h"
#include "locks/roles.h"

/* A walk of one frame, which reads the DWARF of that file alone. */
static enum lock_kind kind_at(struct inlined_locks *locks, const struct waiter_view *waiter,
			      remote_ptr code)
{
	struct unwind_registers there = *waiter->registers;
	unsigned state = ON_BARE_FUTEX;

	if (!locks->unwinder)
		locks->unwinder = unwinder_new(
			&(struct unwind_options){.frame_limit = 1, .detail = STACK_INLINE});
	there.value[there.ip] = code;
	there.in_syscall = false;

	const struct stack *stack =
		unwinder_capture(locks->unwinder, waiter->tid, &there, waiter->memory);
	for (size_t i = 0; i < stack->count; i++)
		state = role_applied_to(role_of(&locks->roles, stack->frames[i]), state);
	unwinder_forget(locks->unwinder, waiter->tid);
	return kind_in(state);
}

enum lock_kind inlined_lock_kind(struct inlined_locks *locks, struct unwinder *unwinder,
				 struct variables *variables, const struct waiter_view *waiter,
				 const struct frame *caller)
{
	enum lock_kind *kind = map_get(&locks->by_frame_id, caller->id);

	if (!kind) {
		remote_ptr code = frame_code(unwinder, waiter, caller);

		kind = xcalloc(1, sizeof *kind);
		*kind = variables_has_slow_dwarf(variables, waiter, code)
				? LOCK_UNKNOWN
				: kind_at(locks, waiter, code);
		map_put(&locks->by_frame_id, caller->id, kind);
	}
	return *kind;
}

void inlined_locks_release(struct inlined_locks *locks)
{
	map_release(&locks->by_frame_id, free);
	map_release(&locks->roles, free);
	unwinder_free(locks->unwinder);
}
