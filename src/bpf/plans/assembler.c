#include "bpf/plans/assembler.h"

#include <assert.h>

#include "abi/storage.h"

/* For results that nobody reads. */
#define SPARE_REGISTER (PLAN_REGISTER_LIMIT - 1)

static uint16_t add_step(struct assembler *code, unsigned kind, unsigned storage, struct operand a,
			 struct operand b, uint8_t result)
{
	assert(code->count + 1 < PLAN_STEP_LIMIT);
	code->steps[code->count] = (struct plan_step){.kind = (uint8_t)kind,
						      .storage = (uint16_t)storage,
						      .a_register = a.base,
						      .b_register = b.base,
						      .result_register = result,
						      .next = (uint16_t)(code->count + 1),
						      .a = a.offset,
						      .b = b.offset};
	return (uint16_t)code->count++;
}

/* The registers of operands are not reused, since their values may be needed again. */
static struct operand add_result(struct assembler *code, unsigned kind, unsigned storage,
				 struct operand a, struct operand b)
{
	assert(code->free_register < SPARE_REGISTER);
	add_step(code, kind, storage, a, b, code->free_register);
	return in_register(code->free_register++);
}

unsigned plan_begin(struct assembler *code)
{
	code->free_register = FIRST_FREE_REGISTER;
	code->count += !code->count;
	return code->count;
}

static bool always_jumps(const struct plan_step *step)
{
	return step->kind == STEP_JUMP_IF_EQUAL && step->a_register == step->b_register &&
	       step->a == step->b;
}

static uint16_t destination(const struct assembler *code, uint16_t target)
{
	while (target && target < code->count && always_jumps(&code->steps[target]))
		target = code->steps[target].jump;
	return target < code->count ? target : 0;
}

uint16_t plan_end(struct assembler *code, unsigned first)
{
	for (unsigned i = first; i < code->count; i++) {
		code->steps[i].next = destination(code, code->steps[i].next);
		if (code->steps[i].kind >= STEP_JUMP_IF_EQUAL && code->steps[i].kind < STEP_BYTES)
			code->steps[i].jump = destination(code, code->steps[i].jump);
	}
	return destination(code, (uint16_t)first);
}

/* Values */

static struct operand binary(struct assembler *code, enum operation operation, struct operand a,
			     struct operand b, bool is_signed)
{
	if (is_constant(a) && is_constant(b))
		return constant(apply_operation(operation, a.offset, b.offset, is_signed));
	if (is_constant(b) && (operation == OP_ADD || operation == OP_SUBTRACT))
		return plus(a, operation == OP_ADD ? b.offset : -b.offset);
	if (is_constant(b) &&
	    (((operation == OP_MULTIPLY || operation == OP_DIVIDE) && b.offset == 1) ||
	     (operation == OP_MIN && !is_signed && b.offset == UINT64_MAX)))
		return a;
	return add_result(code, operation, is_signed ? STORAGE_SIGNED : 0, a, b);
}

struct operand compute(struct assembler *code, enum operation operation, struct operand a,
		       struct operand b)
{
	return binary(code, operation, a, b, false);
}

struct operand compute_signed(struct assembler *code, enum operation operation, struct operand a,
			      struct operand b)
{
	return binary(code, operation, a, b, true);
}

struct operand convert(struct assembler *code, unsigned storage, struct operand value)
{
	if (is_constant(value))
		return constant(storage_convert(storage, value.offset));
	if (storage_size(storage) == sizeof(uint64_t))
		return value;
	return add_result(code, STEP_CONVERT, storage, value, constant(0));
}

struct operand load_within(struct assembler *code, unsigned storage, struct operand address,
			   struct operand room)
{
	return add_result(code, STEP_LOAD, storage, address, room);
}

struct operand load(struct assembler *code, unsigned storage, struct operand address)
{
	return load_within(code, storage, address, constant(sizeof(uint64_t)));
}

struct operand variable_new(struct assembler *code, struct operand value)
{
	return add_result(code, OP_ADD, 0, value, constant(0));
}

void assign(struct assembler *code, struct operand variable, struct operand value)
{
	add_step(code, OP_ADD, 0, value, constant(0), variable.base);
}

struct operand choose(struct assembler *code, struct operand condition, struct operand if_true,
		      struct operand if_false)
{
	if (is_constant(condition))
		return condition.offset ? if_true : if_false;

	struct operand chosen = variable_new(code, if_false);
	uint16_t skip =
		add_step(code, STEP_JUMP_IF_EQUAL, 0, condition, constant(0), SPARE_REGISTER);

	assign(code, chosen, if_true);
	code->steps[skip].jump = (uint16_t)code->count;
	return chosen;
}

struct operand capture(struct assembler *code, enum step_kind kind, struct operand a,
		       struct operand b)
{
	code->capture_count++;
	return add_result(code, kind, 0, a, b);
}

/* Sections */

struct section section_begin(struct assembler *code)
{
	return (struct section){code, *code, 0};
}

void section_end(struct section *section)
{
	struct assembler *code = section->code;

	code->free_register = section->before.free_register;
	if (code->capture_count == section->before.capture_count) {
		code->count = section->before.count;
		return;
	}
	while (section->last_exit) {
		struct plan_step *exit = &code->steps[section->last_exit];

		section->last_exit = exit->jump;
		exit->jump = (uint16_t)code->count;
	}
}

static void add_exit(struct section *section, enum step_kind kind, struct operand a,
		     struct operand b)
{
	uint16_t exit = add_step(section->code, kind, 0, a, b, SPARE_REGISTER);

	section->code->steps[exit].jump = section->last_exit;
	section->last_exit = exit;
}

void leave(struct section *section)
{
	add_exit(section, STEP_JUMP_IF_EQUAL, constant(0), constant(0));
}

void repeat(struct section *section)
{
	uint16_t step = add_step(section->code, STEP_JUMP_IF_EQUAL, 0, constant(0), constant(0),
				 SPARE_REGISTER);

	section->code->steps[step].jump = (uint16_t)section->before.count;
}

bool require_nonzero(struct section *section, struct operand value)
{
	if (is_constant(value))
		return value.offset;
	add_exit(section, STEP_JUMP_IF_EQUAL, value, constant(0));
	return true;
}

static bool require(struct section *section, enum step_kind kind, struct operand a,
		    struct operand b)
{
	if (is_constant(a) && is_constant(b))
		return kind == STEP_JUMP_UNLESS_LESS ? a.offset < b.offset : a.offset == b.offset;
	add_exit(section, kind, a, b);
	return true;
}

bool require_less(struct section *section, struct operand a, struct operand b)
{
	return require(section, STEP_JUMP_UNLESS_LESS, a, b);
}

bool require_equal(struct section *section, struct operand a, struct operand b)
{
	return require(section, STEP_JUMP_UNLESS_EQUAL, a, b);
}

void require_room(struct section *section, struct operand next, struct operand end, uint64_t size)
{
	require_less(section, constant(size - 1), compute(section->code, OP_SUBTRACT, end, next));
}
