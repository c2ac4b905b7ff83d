/* The programmer's variables that are in scope at a code address. */
#pragma once

#include "locks/names/debug_info.h"

/* A DWARF expression, and the attribute that it came from. */
struct location {
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	size_t count; /* 0 if there is none. */
};

struct local {
	const char *name;
	const struct type *type;
	struct location location;
	Dwarf_Die function; /* Perhaps an inlined one. */
	bool is_unset;      /* It is declared further down, so it holds garbage. */
};

struct frame_locals {
	Dwarf_Die function;
	struct location frame_base;
	size_t count;
	struct local locals[]; /* Innermost first, and in each scope the latest first. */
};

/* ADDRESS is as linked. NULL if no function is described there. */
const struct frame_locals *locals_at(struct debug_info *info, uint64_t address);

/* Whether a variable of another block of the function may have LOCAL's place at other times. */
bool locals_may_share_place(struct debug_info *info, const struct frame_locals *frame,
			    const struct local *local);

/* The value that the call which returns to ADDRESS passes in register NUMBER. */
bool locals_passed_value(const struct frame_locals *caller, uint64_t address, uint64_t number,
			 struct location *value);
