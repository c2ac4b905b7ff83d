/*
 * Writes the steps of capture plans.
 *
 * Constants are folded as it goes, and a section that ends up capturing nothing is taken back. So a
 * caller can walk a whole description, and only what leads to a capture remains.
 */
#pragma once

#include "bpf/plan.h"

/* A register plus a constant. */
struct operand {
	uint8_t base;
	uint64_t offset;
};

struct assembler {
	struct plan_step *steps;
	unsigned count;
	uint8_t free_register;
	unsigned capture_count;
};

static inline struct operand constant(uint64_t value)
{
	return (struct operand){REGISTER_ZERO, value};
}

static inline struct operand in_register(unsigned number)
{
	return (struct operand){(uint8_t)number, 0};
}

static inline struct operand plus(struct operand operand, uint64_t offset)
{
	return (struct operand){operand.base, operand.offset + offset};
}

static inline bool is_constant(struct operand operand)
{
	return operand.base == REGISTER_ZERO;
}

/* Each plan is begun and ended. The end gives its first step, or 0 if it is empty. */
unsigned plan_begin(struct assembler *code);
uint16_t plan_end(struct assembler *code, unsigned first);

/* A result lasts until the end of the section that it was computed in. */
struct operand compute(struct assembler *code, enum operation operation, struct operand a,
		       struct operand b);
struct operand compute_signed(struct assembler *code, enum operation operation, struct operand a,
			      struct operand b);
struct operand convert(struct assembler *code, unsigned storage, struct operand value);
struct operand load(struct assembler *code, unsigned storage, struct operand address);
/* What lies past ROOM, which may be negative, counts as zero. */
struct operand load_within(struct assembler *code, unsigned storage, struct operand address,
			   struct operand room);
struct operand choose(struct assembler *code, struct operand condition, struct operand if_true,
		      struct operand if_false);
struct operand capture(struct assembler *code, enum step_kind kind, struct operand a,
		       struct operand b);

struct operand variable_new(struct assembler *code, struct operand value);
void assign(struct assembler *code, struct operand variable, struct operand value);

/* Steps that are left early, or repeated. */
struct section {
	struct assembler *code;
	struct assembler before;
	uint16_t last_exit; /* The jumps to its end are chained through their targets. */
};

struct section section_begin(struct assembler *code);
void section_end(struct section *section);
#define SECTION(name, code)                                                                        \
	__attribute__((cleanup(section_end), unused)) struct section name = section_begin(code)

/* Each leaves the section unless that holds, and is false if it never does. */
bool require_nonzero(struct section *section, struct operand value);
bool require_less(struct section *section, struct operand a, struct operand b);
bool require_equal(struct section *section, struct operand a, struct operand b);
/* That SIZE bytes are left from NEXT to END, wherever they lie. */
void require_room(struct section *section, struct operand next, struct operand end, uint64_t size);
void leave(struct section *section);
void repeat(struct section *section);
