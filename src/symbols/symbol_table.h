/* The functions of an ELF image, by address. */
#ifndef UTRACE_SYMBOLS_SYMBOL_TABLE_H
#define UTRACE_SYMBOLS_SYMBOL_TABLE_H

#include "symbols/image.h"

struct symbol {
	const char *name; /* Not terminated: a version may follow. Lasts as long as the image. */
	size_t name_length;
	uint64_t address;
};

struct symbol_table;

/* These return NULL if the image has no such table. */
struct symbol_table *symbol_table_full(struct image *image);
struct symbol_table *symbol_table_exported(struct image *image);
void symbol_table_free(struct symbol_table *table);

/* Finds only a symbol that covers ADDRESS. TABLE may be NULL. */
bool symbol_table_find(const struct symbol_table *table, uint64_t address, struct symbol *found);

#endif
