/* A hash table from strings to pointers. All zero is an empty one. */
#pragma once

#include "base/map.h"

struct dictionary {
	struct map chains;
};

/* Where KEY's value is kept; NULL is there for a new key, which is copied. */
void **dictionary_slot(struct dictionary *dictionary, const char *key);
