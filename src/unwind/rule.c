#include "unwind/rule.h"

#include "base/memory.h"

#include <dwarf.h>

struct rule *rule_new(const struct rule *head, const struct recovery *recoveries)
{
	struct rule *rule = xcalloc(1, sizeof *rule + head->count * sizeof *recoveries);

	*rule = *head;
	for (size_t i = 0; i < head->count; i++) {
		rule->recoveries[i] = recoveries[i];
		rule->has_expressions |= recoveries[i].kind != SAVED_AT_OFFSET;
	}
	return rule;
}

struct recovery recovery_from_link(const struct unwind_registers *roles)
{
	return (struct recovery){
		roles->ip, VALUE_OF_EXPRESSION, 0,
		expression_new(&(Dwarf_Op){.atom = DW_OP_bregx, .number = roles->link}, 1)};
}

const struct recovery *rule_recovery_of(const struct rule *rule, unsigned target)
{
	for (size_t i = 0; i < rule->count; i++) {
		if (rule->recoveries[i].target == target)
			return &rule->recoveries[i];
	}
	return NULL;
}

struct rule *rule_from_shape(const struct frame_shape *shape, const struct unwind_registers *roles)
{
	struct recovery recoveries[UNWIND_REGISTER_LIMIT];
	struct rule head = {.is_outermost = shape->is_outermost,
			    .cfa_register = shape->cfa_register,
			    .cfa_offset = shape->cfa_offset};

	for (uint8_t i = 0; i < UNWIND_REGISTER_LIMIT; i++) {
		if (shape->saved >> i & 1)
			recoveries[head.count++] =
				(struct recovery){i, SAVED_AT_OFFSET, shape->saved_at[i], NULL};
	}
	if (roles->link && !(shape->saved >> roles->ip & 1))
		recoveries[head.count++] = recovery_from_link(roles);
	return rule_new(&head, recoveries);
}

void rule_free(struct rule *rule)
{
	if (!rule)
		return;
	for (size_t i = 0; i < rule->count; i++)
		free(rule->recoveries[i].expression);
	free(rule->cfa_expression);
	free(rule);
}

static bool find_cfa(const struct rule *rule, const struct cursor *cursor, uint64_t *cfa)
{
	if (rule->cfa_expression)
		return expression_evaluate(rule->cfa_expression, cursor, 0, cfa);
	if (!cursor_get(cursor, rule->cfa_register, cfa))
		return false;
	*cfa += rule->cfa_offset;
	return true;
}

static void apply_with_expressions(const struct rule *rule, struct cursor *cursor, uint64_t cfa)
{
	const struct cursor callee = *cursor;

	cursor_set(cursor, cursor->registers.sp, cfa);
	for (size_t i = 0; i < rule->count; i++) {
		const struct recovery *recovery = &rule->recoveries[i];
		uint64_t result = cfa + recovery->offset;

		if (recovery->kind != SAVED_AT_OFFSET &&
		    !expression_evaluate(recovery->expression, &callee, cfa, &result))
			cursor_set_lost(cursor, recovery->target);
		else if (recovery->kind == VALUE_OF_EXPRESSION)
			cursor_set(cursor, recovery->target, result);
		else
			cursor_set_saved_at(cursor, recovery->target, result);
	}
}

bool rule_apply(const struct rule *rule, struct cursor *cursor)
{
	uint64_t cfa;

	if (!find_cfa(rule, cursor, &cfa))
		return false;
	if (rule->has_expressions) {
		apply_with_expressions(rule, cursor, cfa);
		return true;
	}
	cursor_set(cursor, cursor->registers.sp, cfa);
	for (size_t i = 0; i < rule->count; i++)
		cursor_set_saved_at(cursor, rule->recoveries[i].target,
				    cfa + rule->recoveries[i].offset);
	return true;
}
