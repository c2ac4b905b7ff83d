#include "locks/futex_wait.h"

#include <linux/futex.h>

/* Linux 5.14. */
#define COMMAND_LOCK_PI2 13

static bool from_futex(const uint64_t *args, struct futex_wait *wait)
{
	uint32_t operation = (uint32_t)args[1];

	*wait = (struct futex_wait){
		.word = args[0],
		.value = (uint32_t)args[2],
		.is_private = operation & FUTEX_PRIVATE_FLAG,
		.is_realtime = operation & FUTEX_CLOCK_REALTIME,
		.has_timeout = args[3],
	};
	switch (operation & (uint32_t)FUTEX_CMD_MASK) {
	case FUTEX_WAIT:
		wait->form = FUTEX_FORM_PLAIN;
		return true;
	case FUTEX_WAIT_BITSET:
		wait->form = FUTEX_FORM_BITSET;
		return true;
	case FUTEX_LOCK_PI:
	case COMMAND_LOCK_PI2:
		wait->form = FUTEX_FORM_INHERITING;
		return true;
	case FUTEX_WAIT_REQUEUE_PI:
		wait->form = FUTEX_FORM_OTHER;
		return true;
	default:
		return false;
	}
}

static bool from_vector(const uint64_t *args, struct source *memory, struct futex_wait *wait)
{
	struct {
		uint64_t value, word;
	} first;

	*wait = (struct futex_wait){.form = FUTEX_FORM_SEVERAL};
	if (!(uint32_t)args[1] ||
	    memory->read(memory, args[0], &first, sizeof first) < sizeof first)
		return false;
	wait->word = first.word;
	wait->value = (uint32_t)first.value;
	if ((uint32_t)args[1] == 1)
		wait->form = FUTEX_FORM_OTHER;
	return true;
}

static bool from_named(const char *name, const uint64_t *args, struct source *memory,
		       struct futex_wait *wait)
{
	if (strcmp(name, "futex") == 0 || strcmp(name, "futex_time64") == 0)
		return from_futex(args, wait);
	if (strcmp(name, "futex_waitv") == 0)
		return from_vector(args, memory, wait);
	*wait = (struct futex_wait){
		.form = FUTEX_FORM_OTHER, .word = args[0], .value = (uint32_t)args[1]};
	return strcmp(name, "futex_wait") == 0;
}

/* Only a wait with a time-out is continued in this way. */
static bool presume(const uint64_t *args, struct source *memory, struct futex_wait *wait)
{
	uint32_t value;

	if (!from_futex(args, wait) || !wait->has_timeout || wait->form > FUTEX_FORM_BITSET)
		return false;
	wait->is_presumed = true;
	return memory->read(memory, wait->word, &value, sizeof value) == sizeof value &&
	       value == wait->value;
}

bool futex_wait_of(const struct call *call, struct source *memory, struct futex_wait *wait)
{
	if (!call_has(call, CALL_CONTINUES))
		return call->syscall && from_named(call->syscall->name, call->args, memory, wait);
	/* The registers are still those of the first call. An earlier tracer hides which it was. */
	if (call->resumes && call->resumes != call->syscall)
		return from_named(call->resumes->name, call->args, memory, wait);
	return presume(call->args, memory, wait);
}
