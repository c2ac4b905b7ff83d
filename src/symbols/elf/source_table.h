/* Source lines and inlined functions, from DWARF. */
#pragma once

#include "symbols/elf/image.h"

#define INLINE_DEPTH_LIMIT 128

/* The texts last as long as the DWARF. */
struct source_place {
	const char *file; /* NULL if unknown. */
	uint32_t line;
};

struct inlined_call {
	const char *function; /* Perhaps mangled; NULL if unknown. */
	struct source_place caller;
};

struct source_table;

struct source_table *source_table_new(Dwarf *dwarf);
void source_table_free(struct source_table *table);

struct source_place source_table_place(struct source_table *table, uint64_t address);

/* The function, not an inlined one, whose code is at ADDRESS. */
bool source_table_function(struct source_table *table, uint64_t address, Dwarf_Die *function);

/* The inlined calls that ADDRESS lies in, outermost first. Returns how many. */
size_t source_table_inlined_calls(struct source_table *table, uint64_t address,
				  struct inlined_call calls[INLINE_DEPTH_LIMIT]);
