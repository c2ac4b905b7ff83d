/* DWARF expressions, as far as unwind tables and the locations of pointers use them. */
#pragma once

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

/* Where an expression's values come from. */
struct expression_inputs {
	unsigned word_size;
	bool (*get_register)(const struct expression_inputs *, uint64_t number, uint64_t *value);
	bool (*read_word)(const struct expression_inputs *, remote_ptr address, uint64_t *value);
	/* What is pushed by an operation that depends on the frame or the file: DW_OP_fbreg, say.
	 */
	bool (*operand)(const struct expression_inputs *, const Dwarf_Op *op, uint64_t *value);
};

bool expression_run(const Dwarf_Op *operations, size_t count,
		    const struct expression_inputs *inputs, uint64_t *result);
