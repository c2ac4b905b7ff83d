/* Finds the lock that holds a futex word inside an object of a known type. */
#pragma once

#include "base/clock.h"
#include "locks/names/frames.h"
#include "locks/names/path.h"

/* One look for one word. */
struct lock_search {
	struct source *memory;
	unsigned word_size;
	remote_ptr word;
	struct paths paths;
	long work_left;
	uint64_t deadline_ns; /* 0 for none. */
};

static inline bool lock_search_has_time(const struct lock_search *sought)
{
	return !sought->deadline_ns || clock_ns(CLOCK_MONOTONIC) < sought->deadline_ns;
}

struct object {
	const struct type *type;
	const struct place *local; /* If not NULL, `at` is an offset in it. */
	uint64_t at;
	uint32_t step; /* The last on the way here. */
};

/* How well an object's type explains the word. */
enum fit {
	FIT_NONE,
	FIT_STORAGE, /* It is somewhere in bytes of another type. */
	FIT_WORD,
	FIT_LOCK,
};

/* Reads the number at OFFSET in OBJECT. */
bool object_read(struct lock_search *sought, const struct object *object, uint64_t offset,
		 uint64_t size, struct clue *clue);

struct object object_member(struct lock_search *sought, const struct object *object,
			    const struct member *member);
struct object object_element(struct lock_search *sought, const struct object *first,
			     uint64_t index);
/* Moves OBJECT, of TYPE_VARIANTS, to the one that it holds. */
bool object_enter_variant(struct lock_search *sought, struct object *object);

/* Moves OBJECT, which is in memory, to its part that holds the word. */
enum fit object_narrow(struct lock_search *sought, struct object *object);
