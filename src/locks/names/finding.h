/* A name, with what must still be so for it to be used again. */
#pragma once

#include "locks/names/object.h"

/* All zero is an empty one. */
struct finding {
	enum variable_origin origin;
	struct buffer name, function, type;
	pid_t thread;
	remote_ptr object;

	/* Each of these that is set is a condition. */
	struct loaded_file file;
	uint32_t edition;
	struct region region;
	struct clue *clues;
	size_t clue_count, clue_capacity;
	remote_ptr thread_sp, thread_ip;
	const struct local
		*local; /* Of the waiter's frame `frame`, in the reading `debug_info_id`. */
	size_t frame;
	uint64_t debug_info_id;

	bool depends_on_stack; /* A thread that waits elsewhere may find a better name. */
	bool is_provisional;   /* And so may a later look. */
	bool is_for_one_wait;  /* It rests on what cannot be checked again. */
};

void finding_release(struct finding *finding);

void finding_add_clue(struct finding *finding, struct clue clue);
void finding_set_file(struct finding *finding, const struct loaded_file *file);

/* Extends the name, which is a variable's, by the way to LOCK. */
void finding_set_lock(struct finding *finding, const struct lock_search *sought,
		      const struct object *lock, enum fit fit);

/* The frames of WAITER must have been unwound if the finding has a local. */
bool finding_still_holds(const struct finding *finding, const struct frames *waiter,
			 remote_ptr word);
