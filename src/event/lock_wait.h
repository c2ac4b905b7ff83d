/* What a futex call waits for. */
#pragma once

#include "abi/abi.h"

#include <stdbool.h>
#include <sys/types.h>

/* Recordings store these values: only append. */
enum lock_kind {
	LOCK_UNKNOWN,
	LOCK_MUTEX,
	LOCK_CONDVAR,
	LOCK_RWLOCK,
	LOCK_SEMAPHORE,
	LOCK_BARRIER,
	LOCK_JOIN,
	LOCK_ONCE,
	LOCK_MALLOC,
	LOCK_STDIO,
	LOCK_GIL,
	LOCK_MONITOR,
	LOCK_KIND_COUNT,
};

/* For sets of kinds. */
#define LOCK_BIT(kind) (1U << (kind))
#define ALL_LOCK_KINDS (LOCK_BIT(LOCK_KIND_COUNT) - 1)

/* A lock with no variable is named by its mapping, this, and the function that waits. */
#define LOCK_SITE_SEPARATOR " in "

struct lock_wait {
	enum lock_kind kind;
	remote_ptr address;  /* Of the object, or of the futex word if that is not known. */
	pid_t holder;        /* As the wait began; for a join, the awaited thread. 0 if unknown. */
	bool holder_is_last; /* It was read again where the wait was interrupted or left. */
	const char *name;    /* The variable, or the best that stands in for it. May be NULL. */
	const char *site;    /* The program's function that waits. May be NULL. */
};

static inline const char *lock_kind_name(enum lock_kind kind)
{
	static const char *const names[LOCK_KIND_COUNT] = {
		"unknown", "mutex", "condvar", "rwlock", "semaphore", "barrier",
		"join",    "once",  "malloc",  "stdio",  "gil",       "monitor",
	};

	return names[kind];
}
