/* What a function's name and file say about a wait that passes through it. */
#pragma once

#include "base/map.h"
#include "event/lock_wait.h"
#include "event/stack.h"

/* Sets of kinds have two more members, for waits that are of no kind so far. */
#define ON_BARE_FUTEX (1U << LOCK_KIND_COUNT)
#define ON_PARKING (1U << (LOCK_KIND_COUNT + 1)) /* A thread's own sleep, for any purpose. */

#define ON_PTHREADS (LOCK_BIT(LOCK_MUTEX) | LOCK_BIT(LOCK_CONDVAR))

/* For a set with one member. */
static inline enum lock_kind kind_in(unsigned set)
{
	unsigned bit = (unsigned)__builtin_ctz(set);

	return bit < LOCK_KIND_COUNT ? (enum lock_kind)bit : LOCK_UNKNOWN;
}

enum code_home {
	HOME_OTHER,
	HOME_VDSO,
	HOME_GLIBC,
	HOME_PYTHON,
	HOME_JVM,
};

enum glibc_part {
	PART_NONE,
	PART_RAW_CALL, /* syscall(), through which others wait. */
	PART_WAITER,   /* It makes the call, and has a name that only glibc uses. */
	PART_OWN_LOCK, /* The same, for the locks that glibc has for itself. */
};

struct role {
	const struct frame *frame;
	enum code_home home;
	bool is_named;
	bool is_in_library;

	/* These hold if the code is glibc's, which a static program does not show by its file. */
	enum glibc_part part;
	unsigned glibc_kinds; /* What the function may wait for. 0 if that is not known. */

	/* A wait on one of these, further in, serves this function's purpose: one member. */
	unsigned built_on, purpose;
	bool is_plumbing; /* Part of how a lock works, and so not the place that waits. */

	char label[]; /* The symbol, or else the file and offset. Empty if there is neither. */
};

static inline unsigned role_applied_to(const struct role *role, unsigned state)
{
	return role->built_on & state ? role->purpose : state;
}

/* CACHE is all zero to begin with, and its values are freed with free(). */
const struct role *role_of(struct map *cache, const struct frame *frame);

/* The kind that a variable's type implies. TYPE may be NULL. */
enum lock_kind kind_of_type(const char *type);

/* Whether an interpreted FRAME is part of how its language's locks and queues work. */
bool is_language_library(const struct frame *frame);
