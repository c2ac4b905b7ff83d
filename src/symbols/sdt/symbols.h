/* Gives values to the symbols in markers' operands, such as "-4@NBuffers(%rip)". */
#pragma once

#include "arch/operand.h"
#include "symbols/elf/image.h"

/*
 * Leaves no operand with a symbol: one whose symbol is missing, or is the name of several things,
 * has no known place afterwards. DEBUG_IMAGE has what was stripped from IMAGE, or is NULL.
 */
void sdt_resolve_symbols(struct image *image, struct image *debug_image,
			 struct sdt_operand *operands, size_t count);
