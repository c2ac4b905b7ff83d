/* What the parts of the plan compiler share. It walks the tables as decode/ does, ahead of time. */
#pragma once

#include "abi/types.h"
#include "bpf/options.h"
#include "bpf/plans/assembler.h"

struct planner {
	struct assembler *code;
	const struct syscall *syscall;
	enum abi abi;
	bool exiting;
	struct decode_options options;
	bool wants_operands;
};

/* The registers or the struct that items lie in. */
struct place {
	const struct operand *slots; /* SYSCALL_MAX_ARGS words, or NULL for memory. */
	struct operand address, size_given;
};

/* When an argument is decoded. */
enum timing {
	ON_ENTRY,
	ON_EITHER,
	ON_EXIT,
	AT_ONCE, /* Whichever the plan is for. */
};

/* expressions.c */
struct operand plan_expression(struct planner *p, const struct place *place, unsigned expression);
struct operand plan_item_value(struct planner *p, const struct place *place,
			       const struct item *item);

/* types.c. The first returns the timing of what follows. */
enum timing plan_signature(struct planner *p, const struct place *place,
			   const struct signature *signature, enum timing timing);
void plan_scalar(struct planner *p, const struct place *place, const struct type *type,
		 struct operand value);
void plan_struct_at(struct planner *p, const struct type *type, struct operand address);
/* Captures the elements that -s leaves of COUNT, and gives where those that are readable end. */
struct operand plan_array(struct planner *p, struct operand address, struct operand count,
			  size_t element_size);

/* hooks.c. SLOTS are the hook's value and arguments, or the call's registers. */
void plan_hook(struct planner *p, unsigned hook, const struct operand slots[SYSCALL_MAX_ARGS],
	       enum timing timing);

static inline unsigned planned_word_size(const struct planner *p)
{
	return abi_word_size(p->abi);
}

/* A decoder reads one byte past -s. */
static inline struct operand text_limit(const struct planner *p)
{
	return constant(p->options.string_limit + UINT64_C(1));
}

static inline bool wants_descriptors(const struct planner *p)
{
	return p->options.fd_details || p->wants_operands;
}
