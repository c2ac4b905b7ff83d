/* What each name means. Types, calls, cases and constants each have names of their own. */
#pragma once

#include "dictionary.h"
#include "syntax.h"

struct symbols {
	struct dictionary types;
	struct dictionary calls;
	struct dictionary cases;
	struct dictionary reads;
	struct dictionary constants; /* Of struct entry; the others, of struct declaration. */
};

/* The descriptions as one ABI sees them. */
struct view {
	struct symbols *symbols;
	enum abi abi;
};

void declare(struct symbols *symbols, struct declaration *declaration);

/* These give NULL for an unknown name. */
struct declaration *find_type(struct view view, const char *name);
struct declaration *find_call(struct view view, const char *name);
struct declaration *find_reads(struct view view, const char *hook);
/* The first of a list through next_namesake, whatever their ABIs. */
struct declaration *find_cases(struct view view, const char *name);
struct entry *find_constant(struct view view, const char *name);

/* False if it is for another ABI, or if this ABI overrides it. */
bool is_in_effect(struct view view, const struct declaration *declaration);
