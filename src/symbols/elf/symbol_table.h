/* The functions, or the variables, of an ELF image, by address. */
#pragma once

#include "symbols/elf/image.h"

struct symbol {
	const char *name; /* Not terminated: a version may follow. Lasts as long as the image. */
	size_t name_length;
	uint64_t address, size;
	bool is_local;
};

struct symbol_table;

/* These return NULL if the image has no such table. */
struct symbol_table *symbol_table_full(struct image *image);
struct symbol_table *symbol_table_exported(struct image *image);
/* The variables of the ELF table that FUNCTIONS, which may be NULL, came from. */
struct symbol_table *symbol_table_data(const struct symbol_table *functions);
void symbol_table_free(struct symbol_table *table);

/* Finds only a symbol that covers ADDRESS. TABLE may be NULL. */
bool symbol_table_find(const struct symbol_table *table, uint64_t address, struct symbol *found);
/* For a walk over all symbols: false once INDEX is past them. */
bool symbol_table_get(const struct symbol_table *table, size_t index, struct symbol *symbol);
/* Slow: it looks at each symbol. */
bool symbol_table_find_named(const struct symbol_table *table, const char *name,
			     struct symbol *found);
/* The same for functions and variables alike. NAME may end in "*". 0 if there is none. */
uint64_t symbol_table_address_of(const struct symbol_table *table, const char *name);
/* Quick if the table has no such name. */
bool symbol_table_has_variable(const struct symbol_table *table, const char *name);
