/* Splits x86-64 code into instructions, and says what each does to the flow and the stack. */
#pragma once

#include "event/source.h"

/* As instructions number them. */
enum {
	X86_RSP = 4,
	X86_RBP = 5,
};

enum x86_effect {
	X86_OTHER,
	X86_PUSH,       /* A register, or -1. */
	X86_POP,        /* The same. */
	X86_ADD_TO_SP,  /* A number. */
	X86_SP_FROM_FP, /* Plus a number. */
	X86_FP_FROM_SP,
	X86_LEAVE,
	X86_SCRAMBLE_SP,
	X86_CALL,
	X86_BRANCH,   /* A distance. */
	X86_JUMP,     /* The same. */
	X86_RETURN,   /* Or a jump to a function through the GOT. */
	X86_DEAD_END, /* Or what follows is not known. */
};

struct x86_instruction {
	enum x86_effect effect;
	int64_t operand;
	unsigned length;
};

struct x86_instruction x86_instruction_at(struct source *memory, remote_ptr address);
