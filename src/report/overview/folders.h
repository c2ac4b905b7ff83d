/* A list of paths in a few lines, one for each folder. */
#pragma once

#include "emit/fields.h"

/* PATHS are sorted. With SIZE_MAX lines, each has a line of its own. */
void folders_write(struct fields out, const char *const *paths, size_t count, size_t line_limit);
