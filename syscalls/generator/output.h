/* Writes the generated files. */
#ifndef UTRACE_GENERATOR_OUTPUT_H
#define UTRACE_GENERATOR_OUTPUT_H

#include "compile.h"

/* Leaves a file alone if it would not change, so that make does not rebuild what uses it. */
void write_generated(const char *folder, const char *name, const char *include,
		     struct buffer *body);

/* A file for each kind of table, since they compile in parallel and change apart. */
void write_tables(const char *folder, struct tables *tables);

#endif
