/* The values of constants and of constant expressions. */
#pragma once

#include "symbols.h"

bool is_constant(struct view view, const struct term *term);
uint64_t evaluate(struct view view, const struct term *term);

uint64_t entry_value(struct view view, struct entry *entry);
/* False if this ABI has no such constant, or if tables disagree on its value. */
bool constant_value(struct view view, const char *name, uint64_t *value);
