#include "abi/names.h"
#include "abi/storage.h"
#include "bpf/plans/planner.h"

static struct operand sibling(struct planner *p, const struct place *place, unsigned storage,
			      uint64_t offset)
{
	struct assembler *code = p->code;
	unsigned word = planned_word_size(p);

	if (!place->slots)
		return load_within(code, storage, plus(place->address, offset),
				   plus(place->size_given, -offset));

	const struct operand *slot = &place->slots[offset / word];

	/* An argument is zero-extended already, and a hook's value may be wider than a word. */
	if (storage == word)
		return *slot;
	if (storage_size(storage) <= word)
		return convert(code, storage, *slot);
	return compute(code, OP_BIT_OR, slot[0],
		       compute(code, OP_SHIFT_LEFT, slot[1], constant(32)));
}

static struct operand evaluate(struct planner *p, const struct place *place,
			       const struct expression *node)
{
	struct assembler *code = p->code;
	struct operand operands[ARRAY_LENGTH(node->operands)];
	struct operand error = p->exiting ? in_register(REGISTER_ERROR) : constant(0);

	for (size_t i = 0; i < ARRAY_LENGTH(operands); i++)
		operands[i] = plan_expression(p, place, node->operands[i]);
	switch (node->operation) {
	case OP_NUMBER:
		return constant(node->value);
	case OP_SIBLING:
		return sibling(p, place, node->storage, node->value);
	case OP_POINTEE:
		return load(code, node->storage, operands[0]);
	case OP_INOUT_LENGTH:
		return compute(code, OP_MIN, load(code, node->storage, operands[0]),
			       p->exiting ? in_register(REGISTER_KEPT) : constant(UINT64_MAX));
	case OP_RESULT:
		return p->exiting ? in_register(REGISTER_RESULT) : constant(0);
	case OP_ERRNO:
		return error;
	case OP_INTERRUPTED:
		return compute(code, OP_GREATER_OR_EQUAL, error, constant(ERRNO_RESTARTSYS));
	case OP_ABBREVIATED:
		return constant(p->options.abbreviate);
	case OP_EXTENDED:
		return constant(p->options.extended);
	case OP_OPAQUE: /* Plans are for all calls, and it may hold for only some. */
	case OP_KEPT:   /* It decides only about fields that have been captured. */
		return constant(0);
	case OP_SIZE_GIVEN:
		return place->size_given;
	case OP_CHOOSE:
		return choose(code, operands[0], operands[1], operands[2]);
	default:
		return node->storage & STORAGE_SIGNED
			       ? compute_signed(code, node->operation, operands[0], operands[1])
			       : compute(code, node->operation, operands[0], operands[1]);
	}
}

/* Registers are few, so only the one with the result stays taken. */
struct operand plan_expression(struct planner *p, const struct place *place, unsigned expression)
{
	struct assembler *code = p->code;
	uint8_t first = code->free_register;

	if (!expression)
		return constant(0);

	struct operand value = evaluate(p, place, &described_expressions[expression]);

	if (value.base > first) {
		struct plan_step *last = &code->steps[code->count - 1];

		if (last->result_register == value.base && last->kind != OP_ADD)
			last->result_register = first;
		else
			assign(code, in_register(first), in_register(value.base));
		value.base = first;
	}
	code->free_register = (uint8_t)(first + (value.base == first));
	return value;
}

struct operand plan_item_value(struct planner *p, const struct place *place,
			       const struct item *item)
{
	unsigned storage = described_types[item->type].storage;

	return item->value ? convert(p->code, storage, plan_expression(p, place, item->value))
			   : sibling(p, place, storage, item->offset);
}
