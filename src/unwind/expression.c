#include "unwind/expression.h"

#include "base/memory.h"

#include <dwarf.h>

#define DEPTH_LIMIT 32
#define STEP_LIMIT 1024
#define BRANCH_SIZE 3

struct machine {
	const struct expression_inputs *inputs;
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

static uint64_t wrap(const struct machine *machine, uint64_t value)
{
	return machine->inputs->word_size == 4 ? (uint32_t)value : value;
}

static void push_register(struct machine *machine, uint64_t number, uint64_t offset)
{
	uint64_t value = 0;

	machine->failed |= !machine->inputs->get_register(machine->inputs, number, &value);
	push(machine, wrap(machine, value + offset));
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

static void execute(struct machine *machine, const Dwarf_Op *op)
{
	uint64_t top, second = 0;

	switch (op->atom) {
	case DW_OP_nop:
		break;
	case DW_OP_call_frame_cfa:
	case DW_OP_fbreg:
	case DW_OP_addr:
	case DW_OP_addrx:
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		machine->failed |= !machine->inputs->operand(machine->inputs, op, &second);
		push(machine, second);
		break;
	case DW_OP_lit0 ... DW_OP_lit31:
		push(machine, op->atom - DW_OP_lit0);
		break;
	case DW_OP_const1u ... DW_OP_consts:
		push(machine, op->number);
		break;
	case DW_OP_breg0 ... DW_OP_breg31:
		push_register(machine, op->atom - DW_OP_breg0, op->number);
		break;
	case DW_OP_bregx:
		push_register(machine, op->number, op->number2);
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
		top = wrap(machine, pop(machine));
		machine->failed |= !machine->inputs->read_word(machine->inputs, top, &second);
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

/* The index of the operation that BRANCH leads to, or COUNT if it leads past them all. */
static size_t branch_target(const Dwarf_Op *operations, size_t count, const Dwarf_Op *branch)
{
	uint64_t offset = branch->offset + BRANCH_SIZE + (int16_t)branch->number;
	size_t index = 0;

	while (index < count && operations[index].offset != offset)
		index++;
	return index;
}

bool expression_run(const Dwarf_Op *operations, size_t count,
		    const struct expression_inputs *inputs, uint64_t *result)
{
	struct machine machine = {.inputs = inputs};

	for (size_t next = 0, steps = 0; next < count && !machine.failed; steps++) {
		const Dwarf_Op *op = &operations[next++];

		if (steps == STEP_LIMIT)
			return false;
		if (op->atom != DW_OP_skip && op->atom != DW_OP_bra)
			execute(&machine, op);
		else if (op->atom == DW_OP_skip || pop(&machine))
			next = branch_target(operations, count, op);
	}
	*result = wrap(&machine, pop(&machine));
	return !machine.failed;
}

struct cursor_inputs {
	struct expression_inputs inputs;
	const struct cursor *cursor;
	uint64_t cfa;
};

static const struct cursor_inputs *cursor_inputs_of(const struct expression_inputs *inputs)
{
	return (const struct cursor_inputs *)inputs;
}

static bool get_from_cursor(const struct expression_inputs *inputs, uint64_t number,
			    uint64_t *value)
{
	return cursor_get(cursor_inputs_of(inputs)->cursor, number, value);
}

static bool read_from_cursor(const struct expression_inputs *inputs, remote_ptr address,
			     uint64_t *value)
{
	return cursor_read_word(cursor_inputs_of(inputs)->cursor, address, value);
}

static bool give_cfa(const struct expression_inputs *inputs, const Dwarf_Op *op, uint64_t *value)
{
	*value = cursor_inputs_of(inputs)->cfa;
	return op->atom == DW_OP_call_frame_cfa;
}

bool expression_evaluate(const struct expression *expression, const struct cursor *cursor,
			 uint64_t cfa, uint64_t *result)
{
	struct cursor_inputs from = {
		{cursor->word_size, get_from_cursor, read_from_cursor, give_cfa}, cursor, cfa};

	return expression_run(expression->operations, expression->count, &from.inputs, result);
}
