/* A hash table from strings to pointers. All zero is an empty one. */
#ifndef UTRACE_GENERATOR_DICTIONARY_H
#define UTRACE_GENERATOR_DICTIONARY_H

#include "base/map.h"

struct dictionary {
	struct map chains;
};

/* Where KEY's value is kept; NULL is there for a new key, which is copied. */
void **dictionary_slot(struct dictionary *dictionary, const char *key);

#endif
