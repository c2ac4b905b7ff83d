/* The expressions of the description language, which the generator and the decoder share. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum operation {
	OP_NUMBER,
	OP_SIBLING,      /* The integer at offset `value`. */
	OP_POINTEE,      /* The integer at the address that the operand gives. */
	OP_INOUT_LENGTH, /* The same, but no more than argument number `value` had on entry. */
	OP_RESULT,
	OP_ERRNO,
	OP_INTERRUPTED,
	OP_ABBREVIATED,
	OP_EXTENDED,
	OP_OPAQUE,
	OP_SIZE_GIVEN,
	OP_KEPT,
	OP_CHOOSE,

	/* The rest take two operands. */
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_SHIFT_LEFT,
	OP_SHIFT_RIGHT,
	OP_BIT_AND,
	OP_BIT_OR,
	OP_BIT_XOR,
	OP_AND,
	OP_OR,
	OP_EQUAL,
	OP_NOT_EQUAL,
	OP_LESS,
	OP_LESS_OR_EQUAL,
	OP_GREATER,
	OP_GREATER_OR_EQUAL,
	OP_MIN,
};

struct expression {
	uint8_t operation;
	uint8_t storage; /* Of what is loaded; for a comparison, only its sign matters. */
	uint16_t operands[3];
	uint64_t value;
};

/* Defined for every value, since the operands come from the traced program. */
static inline uint64_t apply_operation(enum operation operation, uint64_t a, uint64_t b,
				       bool is_signed)
{
	bool less = is_signed ? (int64_t)a < (int64_t)b : a < b;

	switch (operation) {
	case OP_ADD:
		return a + b;
	case OP_SUBTRACT:
		return a - b;
	case OP_MULTIPLY:
		return a * b;
	case OP_DIVIDE:
		return b ? a / b : 0;
	case OP_SHIFT_LEFT:
		return b < 64 ? a << b : 0;
	case OP_SHIFT_RIGHT:
		return b < 64 ? a >> b : 0;
	case OP_BIT_AND:
		return a & b;
	case OP_BIT_OR:
		return a | b;
	case OP_BIT_XOR:
		return a ^ b;
	case OP_AND:
		return a && b;
	case OP_OR:
		return a || b;
	case OP_EQUAL:
		return a == b;
	case OP_NOT_EQUAL:
		return a != b;
	case OP_LESS:
		return less;
	case OP_LESS_OR_EQUAL:
		return less || a == b;
	case OP_GREATER:
		return !less && a != b;
	case OP_GREATER_OR_EQUAL:
		return !less;
	case OP_MIN:
		return less ? a : b;
	default:
		return 0;
	}
}
