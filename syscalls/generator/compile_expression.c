#include "abi/storage.h"
#include "compile.h"
#include "evaluate.h"

#include <inttypes.h>

struct sibling {
	const struct member *member;
	unsigned offset;
};

/* As in C, an operation is unsigned if either operand is. */
struct compiled {
	unsigned index;
	bool is_signed;
};

static struct compiled compile_term(struct compiler *compiler, const struct term *term);

static struct compiled add(struct compiler *compiler, struct expression row)
{
	unsigned index = pool_add_row(
		&compiler->tables->expressions,
		".operation = %u, .storage = %u, .operands = {%u, %u, %u}, .value = %#" PRIx64,
		row.operation, row.storage, row.operands[0], row.operands[1], row.operands[2],
		row.value);

	return (struct compiled){index, row.storage & STORAGE_SIGNED};
}

static struct sibling find_sibling(const struct compiler *compiler, const struct term *term)
{
	const struct layout *scope = compiler->scope;
	unsigned base = 0;

	if (term->kind == TERM_MEMBER) {
		struct sibling outer = find_sibling(compiler, term->operands[0]);

		if (outer.member->shape.kind != TYPE_STRUCT)
			fail(term->place, "'%s' is not a struct", outer.member->syntax->name);
		scope = layout_of(compiler->view, outer.member->shape.declaration);
		base = outer.offset;
	}

	const struct member *member = find_member(scope, term->name);
	if (!member)
		fail(term->place, "unknown name '%s'", term->name);
	if (member->syntax->value)
		fail(term->place, "'%s' is computed: repeat its expression", term->name);
	return (struct sibling){member, base + member->offset};
}

/* The storage of the scalar that SHAPE points to, or 0. */
static unsigned pointee_storage(struct view view, struct shape shape)
{
	if (shape.kind != TYPE_POINTER)
		return 0;

	struct shape target = shape_of(view, shape.syntax->target);
	return type_is_scalar(target.kind) ? target.storage : 0;
}

static struct compiled compile_stored(struct compiler *compiler, const struct term *term,
				      struct sibling sibling)
{
	if (!type_is_scalar(sibling.member->shape.kind))
		fail(term->place, "'%s' is not a scalar", term->name);
	return add(compiler, (struct expression){.operation = OP_SIBLING,
						 .storage = (uint8_t)sibling.member->shape.storage,
						 .value = sibling.offset});
}

static struct compiled compile_pointee(struct compiler *compiler, const struct term *term)
{
	struct sibling sibling = find_sibling(compiler, term);
	struct shape shape = sibling.member->shape;
	struct expression row = {
		.operation = OP_POINTEE,
		.storage = (uint8_t)pointee_storage(compiler->view, shape),
		.operands = {(uint16_t)compile_stored(compiler, term, sibling).index},
	};

	if (!row.storage)
		fail(term->place, "'%s' does not point to a scalar", term->name);
	if (compiler->scope->is_call && shape.syntax->direction == DIRECTION_INOUT) {
		row.operation = OP_INOUT_LENGTH;
		row.value = sibling.offset / abi_word_size(compiler->view.abi);
	}
	return add(compiler, row);
}

static struct compiled compile_operation(struct compiler *compiler, const struct term *term)
{
	struct expression row = {.operation = (uint8_t)term->operation};
	bool is_signed = true;

	for (size_t i = 0; i < ARRAY_LENGTH(row.operands) && term->operands[i]; i++) {
		struct compiled operand = compile_term(compiler, term->operands[i]);

		row.operands[i] = (uint16_t)operand.index;
		if (term->operation != OP_CHOOSE || i > 0)
			is_signed &= operand.is_signed;
	}
	if (term->operation == OP_RESULT || term->operation == OP_ERRNO ||
	    term->operation == OP_INTERRUPTED)
		compiler->uses_result = true;
	row.storage = is_signed ? STORAGE_SIGNED : 0;
	return add(compiler, row);
}

static struct compiled compile_term(struct compiler *compiler, const struct term *term)
{
	if (is_constant(compiler->view, term))
		return add(compiler, (struct expression){.operation = OP_NUMBER,
							 .storage = STORAGE_SIGNED,
							 .value = evaluate(compiler->view, term)});
	if (term->kind == TERM_OPERATION)
		return compile_operation(compiler, term);
	if (term->kind == TERM_POINTEE)
		return compile_pointee(compiler, term->operands[0]);
	return compile_stored(compiler, term, find_sibling(compiler, term));
}

unsigned compile_expression(struct compiler *compiler, const struct term *term)
{
	return term ? compile_term(compiler, term).index : 0;
}

unsigned sibling_storage(const struct compiler *compiler, const struct term *term)
{
	if ((term->kind != TERM_NAME && term->kind != TERM_MEMBER) ||
	    is_constant(compiler->view, term))
		return 0;
	return find_sibling(compiler, term).member->shape.storage;
}
