/* How to get from one code address to its caller. A rule holds wherever its file is loaded. */
#pragma once

#include "unwind/expression.h"

/* The CFA, or canonical frame address, is the caller's stack pointer before the call. */
enum recovery_kind {
	SAVED_AT_OFFSET, /* From the CFA. */
	SAVED_AT_EXPRESSION,
	VALUE_OF_EXPRESSION,
};

struct recovery {
	uint8_t target; /* A DWARF register number. The return address has that of the ip. */
	uint8_t kind;
	int32_t offset;
	struct expression *expression;
};

struct rule {
	bool is_outermost;
	bool is_signal_frame; /* Its "caller" was interrupted, and made no call. */
	bool has_expressions;
	uint8_t cfa_register;
	int32_t cfa_offset;
	struct expression *cfa_expression; /* If not NULL, in place of the two above. */
	size_t count;
	struct recovery recoveries[]; /* Other registers keep their values. */
};

/* A copy of HEAD with its `count` RECOVERIES. It takes over the expressions. */
struct rule *rule_new(const struct rule *head, const struct recovery *recoveries);
struct rule *rule_from_shape(const struct frame_shape *shape, const struct unwind_registers *roles);
/* For a function that has left its return address in the link register. */
struct recovery recovery_from_link(const struct unwind_registers *roles);
/* NULL if that register keeps its value. */
const struct recovery *rule_recovery_of(const struct rule *rule, unsigned target);
void rule_free(struct rule *rule);

/* Moves the cursor to the caller. */
bool rule_apply(const struct rule *rule, struct cursor *cursor);
