/* Ways from a variable to what is inside and behind it, as a tree of steps. */
#pragma once

#include "base/buffer.h"

#define NO_STEP UINT32_MAX

/* A number that was read, and without which the way would be another. */
struct clue {
	uint64_t at; /* An address, or an offset in the local variable at which the way starts. */
	uint64_t value;
	uint8_t size; /* 0 if nothing was read. */
	bool is_in_local;
};

enum step_kind {
	STEP_SILENT,
	STEP_MEMBER,
	STEP_INDEX,
	STEP_DEREFERENCE,
};

struct step {
	uint32_t before; /* NO_STEP for the first. */
	enum step_kind kind;
	const char *member;
	uint64_t index;
	struct clue clue;
};

/* All zero is an empty one. */
struct paths {
	struct step *steps;
	size_t count, capacity;
};

uint32_t paths_add(struct paths *paths, struct step step);

/* Turns NAME, that of the variable, into the expression that ends with step LAST. */
void paths_spell(const struct paths *paths, uint32_t last, struct buffer *name);

/* The last member on the way from step POINTER to step LAST, or NULL. */
const char *paths_last_member(const struct paths *paths, uint32_t last, uint32_t pointer);
