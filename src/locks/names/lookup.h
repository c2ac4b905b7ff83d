/* The ways to name a word, which variables.c tries in turn. Each fills in the finding. */
#pragma once

#include "base/clock.h"
#include "locks/names/finding.h"
#include "locks/names/threads.h"

/* How long a running thread is waited for. One that has just started another is about to block, as
 * a rule. */
#define PATIENCE_NS (2 * NS_PER_MS)

struct lookup {
	struct unwinder *unwinder;
	const struct frames *waiter; /* Unwound, except for name_static. */
	struct lock_search *sought;
	bool is_hurried; /* Lookups have had their share of the time. */
	struct finding *finding;
};

/* The word is in FILE's data. False if not even a symbol covers it. */
bool name_static(const struct lookup *lookup, const struct loaded_file *file);

/* False if no variable of a frame holds the word; the thread may then still have been set. */
bool name_on_stack(const struct lookup *lookup, struct stack_hints *hints,
		   const struct region *region, const char *region_name);

bool name_by_pointer(const struct lookup *lookup);

/* Gives an index that ran out of time some more. */
void lookup_extend_index(const struct lookup *lookup, struct debug_info *info);
