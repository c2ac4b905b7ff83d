#include "locks/language_locks.h"

#include "locks/glibc_layouts.h"
#include "runtimes/runtimes.h"

static void find_in_python(struct python *python, const struct look *look,
			   const struct evidence *evidence, struct sighting *seen,
			   struct buffer *name)
{
	remote_ptr sp = evidence->registers->value[evidence->registers->sp];
	struct language_lock lock;
	struct region stack;

	if (address_space_region(look->space, sp, &stack, NULL) &&
	    python_find_lock(python, look, (struct stack_range){sp, stack.end}, seen->object, &lock,
			     name))
		*seen = (struct sighting){.kind = lock.is_condition ? LOCK_CONDVAR : LOCK_MUTEX,
					  .object = lock.object,
					  .holder = glibc_thread_id(evidence, lock.owner_pthread)};
}

void language_lock_find(struct unwinder *unwinder, const struct waiter_view *waiter, pid_t own_id,
			const struct evidence *evidence, struct verdict *verdict,
			struct buffer *name)
{
	struct look look = {waiter->memory, unwinder_visit(unwinder, waiter->tid, waiter->memory),
			    waiter->tid};
	struct runtimes *runtimes = runtimes_known(look.space);
	struct language_lock lock;

	if (!runtimes)
		return;
	if (verdict->may_be_pythons && runtimes->python)
		find_in_python(runtimes->python, &look, evidence, &verdict->lock, name);
	else if (verdict->may_be_monitor && runtimes->jvm &&
		 jvm_find_monitor(runtimes->jvm, &look, own_id, &lock, name))
		verdict->lock = (struct sighting){
			.kind = LOCK_MONITOR, .object = lock.object, .holder = lock.owner};
}
