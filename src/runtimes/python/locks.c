/* The Lock or RLock behind a futex wait. */
#include "runtimes/python/interpreter.h"

#define STACK_SEARCH_WORDS 128
#define FRAMES_SEARCHED 4
#define PTHREAD_MUTEX_SIZE 40

/* Words after the head. */
enum {
	LOCK_PRIMITIVE,
	RLOCK_OWNER,
};

static bool is_lock(const struct reader *r, remote_ptr object)
{
	return has_type(r, object, "_thread.lock") || has_type(r, object, "_thread.RLock");
}

/* A newer lock is a byte. Its waiter parks on a primitive of its own, behind that byte's address.
 */
static remote_ptr find_parked_for(const struct reader *r, remote_ptr primitive)
{
	const uint64_t gaps[] = {0, PTHREAD_MUTEX_SIZE, PTHREAD_MUTEX_SIZE + sizeof(uint64_t)};

	for (size_t i = 0; i < ARRAY_LENGTH(gaps); i++) {
		remote_ptr object = peek_word(r->look, primitive - gaps[i] - sizeof object) -
				    r->at->object_head;

		if (is_lock(r, object))
			return object;
	}
	return 0;
}

/* An older one points to its semaphore, and the callers of the wait have it at hand. */
static remote_ptr find_pointing_to(const struct reader *r, remote_ptr sp, remote_ptr primitive)
{
	const uint64_t alignment = 16;

	for (uint64_t i = 0; i < STACK_SEARCH_WORDS; i++) {
		remote_ptr object = peek_word(r->look, sp + i * sizeof object);

		if (object % alignment == 0 &&
		    object_word(r, object, LOCK_PRIMITIVE) == primitive && is_lock(r, object))
			return object;
	}
	return 0;
}

/* A global of a function that waits, or an attribute of its first argument. */
static bool add_variable(const struct reader *r, struct stack_range stack, remote_ptr lock,
			 struct buffer *name)
{
	for (struct frame_cursor at = first_frame(r, stack); at.frame && at.steps < FRAMES_SEARCHED;
	     next_frame(r, &at)) {
		remote_ptr globals = peek_word(r->look, at.frame + r->at->frame_globals);
		remote_ptr self = reference_at(r, at.frame + r->at->frame_locals);
		remote_ptr attribute = key_of_value(r, attributes_of(r, self), lock);
		char type[64] = {0};

		if (add_string(r, key_of_value(r, items_of_dict(r, globals), lock), name))
			return true;
		if (attribute && r->look->memory->read(r->look->memory, type_name_of(r, self), type,
						       sizeof type - 1)) {
			buffer_printf(name, "%s.", type);
			return add_string(r, attribute, name);
		}
	}
	return false;
}

bool python_find_lock(struct python *python, const struct look *look, struct stack_range stack,
		      remote_ptr primitive, struct language_lock *lock, struct buffer *name)
{
	struct reader r = reader_for(python, look);
	bool is_parked = stack.low <= primitive && primitive < stack.high;
	remote_ptr object = is_parked ? find_parked_for(&r, primitive)
				      : find_pointing_to(&r, stack.low, primitive);

	if (!object)
		return false;
	*lock = (struct language_lock){.object = object,
				       .is_reentrant = has_type(&r, object, "_thread.RLock")};
	lock->is_condition = !lock->is_reentrant &&
			     frame_is_in(&r, first_frame(&r, stack).frame, "/threading.py", "wait");
	if (lock->is_condition) {
		buffer_add_text(name, "threading.Condition");
		return true;
	}
	if (lock->is_reentrant)
		lock->owner_pthread = object_word(&r, object, RLOCK_OWNER);
	if (!add_variable(&r, stack, object, name)) {
		name->length = 0;
		buffer_add_text(name, lock->is_reentrant ? "threading.RLock" : "threading.Lock");
	}
	return true;
}
