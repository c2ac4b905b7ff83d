/* DWARF expressions, as far as unwind tables use them. */
#ifndef UTRACE_UNWIND_EXPRESSION_H
#define UTRACE_UNWIND_EXPRESSION_H

#include "unwind/cursor.h"

#include <elfutils/libdw.h>

struct expression {
	size_t count;
	Dwarf_Op operations[];
};

/* Copies the operations. Freed with free(). */
struct expression *expression_new(const Dwarf_Op *operations, size_t count);

/* CFA is the frame's canonical address, or 0 while that is what is being computed. */
bool expression_evaluate(const struct expression *expression, const struct cursor *cursor,
			 uint64_t cfa, uint64_t *result);

#endif
