/* Writes the generated files. */
#pragma once

#include "compile.h"

/* Leaves a file alone if it would not change, so that make does not rebuild what uses it. */
void write_generated(const char *folder, const char *name, const char *include,
		     struct buffer *body);

/* A file for each kind of table, since they compile in parallel and change apart. */
void write_tables(const char *folder, struct tables *tables);
