#include "unwind/expression.h"

#include "base/memory.h"

#include <dwarf.h>

#define DEPTH_LIMIT 32
#define STEP_LIMIT 1024
#define BRANCH_SIZE 3

struct machine {
	uint64_t values[DEPTH_LIMIT];
	size_t depth;
	bool failed;
};

struct expression *expression_new(const Dwarf_Op *operations, size_t count)
{
	struct expression *expression = xcalloc(1, sizeof *expression + count * sizeof *operations);

	expression->count = count;
	memcpy(expression->operations, operations, count * sizeof *operations);
	return expression;
}

static void push(struct machine *machine, uint64_t value)
{
	if (machine->depth == DEPTH_LIMIT)
		machine->failed = true;
	else
		machine->values[machine->depth++] = value;
}

static uint64_t peek(struct machine *machine, uint64_t below_top)
{
	if (below_top < machine->depth)
		return machine->values[machine->depth - 1 - below_top];
	machine->failed = true;
	return 0;
}

static uint64_t pop(struct machine *machine)
{
	uint64_t value = peek(machine, 0);

	machine->depth -= machine->depth > 0;
	return value;
}

static void push_register(struct machine *machine, const struct cursor *cursor, uint64_t number,
			  uint64_t offset)
{
	uint64_t value = 0;

	machine->failed |= !cursor_get(cursor, number, &value);
	push(machine, cursor_wrap(cursor, value + offset));
}

static uint64_t combine(struct machine *machine, unsigned atom, uint64_t a, uint64_t b)
{
	switch (atom) {
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_eq:
		return a == b;
	case DW_OP_ne:
		return a != b;
	case DW_OP_lt:
		return (int64_t)a < (int64_t)b;
	case DW_OP_le:
		return (int64_t)a <= (int64_t)b;
	case DW_OP_gt:
		return (int64_t)a > (int64_t)b;
	case DW_OP_ge:
		return (int64_t)a >= (int64_t)b;
	default:
		machine->failed = true;
		return 0;
	}
}

static void execute(struct machine *machine, const Dwarf_Op *op, const struct cursor *cursor,
		    uint64_t cfa)
{
	uint64_t top, second = 0;

	switch (op->atom) {
	case DW_OP_nop:
		break;
	case DW_OP_call_frame_cfa:
		push(machine, cfa);
		break;
	case DW_OP_lit0 ... DW_OP_lit31:
		push(machine, op->atom - DW_OP_lit0);
		break;
	case DW_OP_const1u ... DW_OP_consts:
		push(machine, op->number);
		break;
	case DW_OP_breg0 ... DW_OP_breg31:
		push_register(machine, cursor, op->atom - DW_OP_breg0, op->number);
		break;
	case DW_OP_bregx:
		push_register(machine, cursor, op->number, op->number2);
		break;
	case DW_OP_dup:
		push(machine, peek(machine, 0));
		break;
	case DW_OP_over:
		push(machine, peek(machine, 1));
		break;
	case DW_OP_pick:
		push(machine, peek(machine, op->number));
		break;
	case DW_OP_drop:
		pop(machine);
		break;
	case DW_OP_swap:
		top = pop(machine);
		second = pop(machine);
		push(machine, top);
		push(machine, second);
		break;
	case DW_OP_deref:
		top = cursor_wrap(cursor, pop(machine));
		machine->failed |= !cursor_read_word(cursor, top, &second);
		push(machine, second);
		break;
	case DW_OP_neg:
		push(machine, -pop(machine));
		break;
	case DW_OP_not:
		push(machine, ~pop(machine));
		break;
	case DW_OP_plus_uconst:
		push(machine, pop(machine) + op->number);
		break;
	default:
		top = pop(machine);
		second = pop(machine);
		push(machine, combine(machine, op->atom, second, top));
	}
}

/* The index of the operation that BRANCH leads to, or the count if it leads past them all. */
static size_t branch_target(const struct expression *expression, const Dwarf_Op *branch)
{
	uint64_t offset = branch->offset + BRANCH_SIZE + (int16_t)branch->number;
	size_t index = 0;

	while (index < expression->count && expression->operations[index].offset != offset)
		index++;
	return index;
}

bool expression_evaluate(const struct expression *expression, const struct cursor *cursor,
			 uint64_t cfa, uint64_t *result)
{
	struct machine machine = {0};

	for (size_t next = 0, steps = 0; next < expression->count && !machine.failed; steps++) {
		const Dwarf_Op *op = &expression->operations[next++];

		if (steps == STEP_LIMIT)
			return false;
		if (op->atom != DW_OP_skip && op->atom != DW_OP_bra)
			execute(&machine, op, cursor, cfa);
		else if (op->atom == DW_OP_skip || pop(&machine))
			next = branch_target(expression, op);
	}
	*result = cursor_wrap(cursor, pop(&machine));
	return !machine.failed;
}
