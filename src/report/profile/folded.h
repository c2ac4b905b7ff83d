/* Stacks as paths of names, "main;load;read;read", from the outermost frame to the syscall. */
#pragma once

#include "report/output.h"
#include "report/stack_tally.h"

/* Bytes that are not printable ASCII, and backslashes, are octal escapes too. */
#define FOLDED_ESCAPED_SEMICOLON "\\073"

enum stack_weight {
	WEIGHT_TIME,
	WEIGHT_CALLS,
};

struct folded_stack {
	char *path;
	uint64_t calls, errors, wall_ns;
};

/* Sorted by path, and no two have the same. */
struct folded_stacks {
	struct folded_stack *items;
	size_t count;
	bool has_activities; /* Not all of them end in a syscall. */
};

struct folded_stacks fold_stacks(const struct stack_tally *tally, enum stack_detail detail);
void folded_stacks_release(struct folded_stacks *stacks);

/* A line for each: its path, and its weight in microseconds or calls. */
void folded_write(const struct folded_stacks *stacks, enum stack_weight weight,
		  struct output *output);
