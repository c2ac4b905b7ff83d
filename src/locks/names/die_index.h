/* What only a walk over DWARF can tell: the globals, what encloses an entry, where types are
 * defined. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "locks/names/die.h"

/* Longer identifiers are cut. */
#define NAME_PART_LIMIT 200

struct type;

/* A variable at a fixed address, which a function's static has too. */
struct global {
	uint64_t address;
	Dwarf_Die die;
	const struct type *type; /* NULL until it is needed. */
};

/* Zero but for `dwarf` to begin with. */
struct die_index {
	Dwarf *dwarf;
	Dwarf_CU *last_unit; /* That the walk over all of them has done. */
	bool is_complete;
	struct map units, definitions;
	struct map externs;     /* The declarations of variables, by the hash of the symbol. */
	struct global *globals; /* Sorted by address. */
	size_t global_count;
	struct global *found; /* Since they were sorted. */
	size_t found_count, found_capacity;
};

void die_index_release(struct die_index *index);

/* Walks further units until DEADLINE, in our CPU time. Only this changes `globals`. */
void die_index_extend(struct die_index *index, uint64_t deadline);

/* Makes a global of what is only declared as the symbol NAME, as of the next die_index_extend. */
void die_index_place_extern(struct die_index *index, const char *name, size_t length,
			    uint64_t address);

/* Adds DIE's name after its namespaces and classes. Sets FUNCTION, if not NULL, to that around it.
 */
void die_index_add_name(struct die_index *index, Dwarf_Die *die, struct buffer *name,
			struct buffer *function);

/* The outermost namespace around DIE, or NULL. */
const char *die_index_namespace(struct die_index *index, Dwarf_Die *die);

/* The struct that DECLARATION names, unless units disagree about it. */
bool die_index_definition(struct die_index *index, Dwarf_Die *declaration, Dwarf_Die *definition);
