#include "unwind/rule_libdw.h"

#include "base/memory.h"

#include <dwarf.h>

static bool fits_offset(uint64_t value)
{
	return (int64_t)value == (int32_t)value;
}

static bool read_cfa(Dwarf_Frame *frame, struct rule *rule)
{
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(frame, &ops, &count) != 0 || count == 0)
		return false;
	if (count == 1 && ops->atom == DW_OP_bregx && ops->number < UNWIND_REGISTER_LIMIT &&
	    fits_offset(ops->number2)) {
		rule->cfa_register = (uint8_t)ops->number;
		rule->cfa_offset = (int32_t)ops->number2;
	} else {
		rule->cfa_expression = expression_new(ops, count);
	}
	return true;
}

static struct recovery recovery_from(uint8_t target, const Dwarf_Op *ops, size_t count)
{
	struct recovery recovery = {.target = target, .kind = VALUE_OF_EXPRESSION};

	if (count == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst &&
	    fits_offset(ops[1].number)) {
		recovery.kind = SAVED_AT_OFFSET;
		recovery.offset = (int32_t)ops[1].number;
	} else if (count == 1 && ops->atom == DW_OP_regx) {
		recovery.expression =
			expression_new(&(Dwarf_Op){.atom = DW_OP_bregx, .number = ops->number}, 1);
	} else if (ops[count - 1].atom == DW_OP_stack_value) {
		recovery.expression = expression_new(ops, count - 1);
	} else {
		recovery.kind = SAVED_AT_EXPRESSION;
		recovery.expression = expression_new(ops, count);
	}
	return recovery;
}

static bool is_cfa(const Dwarf_Op *ops, size_t count)
{
	return count == 2 && ops[0].atom == DW_OP_call_frame_cfa &&
	       ops[1].atom == DW_OP_stack_value;
}

static struct rule *rule_of_frame(Dwarf_Frame *frame, const struct unwind_registers *roles)
{
	struct recovery recoveries[UNWIND_REGISTER_LIMIT];
	struct rule rule = {0};
	Dwarf_Op storage[3], *ops;
	size_t count;
	int return_column = dwarf_frame_info(frame, NULL, NULL, &rule.is_signal_frame);

	if (return_column < 0 ||
	    dwarf_frame_register(frame, return_column, storage, &ops, &count) != 0)
		return NULL;
	/* No operations mean "undefined" if they are in our storage, and otherwise "unchanged". */
	if (count == 0 && ops)
		return rule_new(&(struct rule){.is_outermost = true}, NULL);
	if ((count == 0 && !roles->link) || !read_cfa(frame, &rule))
		return NULL;
	recoveries[rule.count++] =
		count ? recovery_from(roles->ip, ops, count) : recovery_from_link(roles);

	/* The general registers come before the ip in DWARF's numbering. */
	for (uint8_t number = 0; number < roles->ip; number++) {
		if (dwarf_frame_register(frame, number, storage, &ops, &count) == 0 && count &&
		    !(number == roles->sp && is_cfa(ops, count)))
			recoveries[rule.count++] = recovery_from(number, ops, count);
	}
	return rule_new(&rule, recoveries);
}

struct rule *rule_from_libdw(const struct image *image, uint64_t address,
			     const struct unwind_registers *roles)
{
	Dwarf_CFI *tables[] = {image->eh_frame_cfi, image->debug_frame_cfi};

	for (size_t i = 0; i < ARRAY_LENGTH(tables); i++) {
		Dwarf_Frame *frame;

		if (tables[i] && dwarf_cfi_addrframe(tables[i], address, &frame) == 0) {
			struct rule *rule = rule_of_frame(frame, roles);

			free(frame);
			return rule;
		}
	}
	return NULL;
}
