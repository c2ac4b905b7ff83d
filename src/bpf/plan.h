/*
 * A capture plan says which memory and which descriptors the decoders will ask about for one call.
 *
 * It is a short program for a register machine. utrace compiles the plans from the descriptions,
 * for the options of the run, and the BPF programs interpret them. So the kernel verifies one small
 * interpreter, and a new description needs no change there.
 */
#pragma once

#include <stdint.h>

#include "abi/expression.h"

#define PLAN_STEP_LIMIT 65536
#define PLAN_REGISTER_LIMIT 64

/* The call's arguments are in the first six. */
enum {
	REGISTER_RESULT = 6,
	REGISTER_ERROR,
	REGISTER_STACK_POINTER,
	REGISTER_KEPT, /* It lasts from the entry to the exit. */
	REGISTER_ZERO,
	FIRST_FREE_REGISTER,
};

/* These continue enum operation, whose binary operations are steps too. */
enum step_kind {
	STEP_CONVERT = OP_MIN + 1, /* A, as the storage would hold it. */
	STEP_LOAD,                 /* The integer at A, of which B bytes are there; or 0. */
	STEP_JUMP_IF_EQUAL,
	STEP_JUMP_UNLESS_EQUAL,
	STEP_JUMP_UNLESS_LESS,
	STEP_BYTES,      /* Captures B bytes at A, and gives how many could be read. */
	STEP_STRING,     /* The same, but no further than a NUL. */
	STEP_DESCRIPTOR, /* Captures what descriptor A is. With B, it may be AT_FDCWD. */
	STEP_NETLINK,    /* The same if it is a netlink socket, and gives whether it is. */
	STEP_REGION,     /* Captures the mapping that holds A, and is B bytes long. */
	STEP_NEEDS_STOP, /* The rest can be had only from a stopped thread. */
};

/* Each of the operands A and B is a register plus a constant. */
struct plan_step {
	uint8_t kind;
	uint8_t a_register, b_register;
	uint8_t result_register;
	uint16_t next; /* 0 ends the plan. */
	union {
		uint16_t jump;
		uint16_t storage;
	};
	uint64_t a, b;
};

enum call_plan_flag {
	PLAN_KNOWN = 1 << 0, /* Any other call is selected, and has no plans. */
	PLAN_SELECTED = 1 << 1,
	PLAN_INFALLIBLE = 1 << 2,
	PLAN_EXECS = 1 << 3,
	PLAN_EXITS = 1 << 4,
	PLAN_CONTINUES = 1 << 5,
	PLAN_ARGUMENTS_IN_MEMORY = 1 << 6, /* Of a multiplexer, or else they follow the selector. */
	PLAN_KEEPS_INPUT = 1 << 7, /* The call changes nothing that its entry's plan captures. */
	PLAN_HIDES_ERROR = 1 << 8, /* It may give one although it succeeds. */
	PLAN_RUNS_OPERATIONS = 1 << 9,
};

/* Those of one kernel. An ABI has the place of its number modulo this. */
#define PLAN_ABI_COUNT 2
#define PLAN_ROW_LIMIT 1024
#define MULTIPLEXER_LIMIT 4
#define SELECTOR_LIMIT 32

struct call_plan {
	uint16_t entry, exit; /* First steps. */
	uint16_t mappings;    /* Runs at the exit, even if the call is not selected. */
	uint16_t flags;
	uint8_t arg_count;
	uint8_t multiplexer; /* Its index in inner_rows, or 0. */
	uint8_t sqe_fields[6];
	uint32_t selector_mask;
};

struct plans {
	struct call_plan calls[PLAN_ABI_COUNT * PLAN_ROW_LIMIT];
	uint16_t inner_rows[MULTIPLEXER_LIMIT * SELECTOR_LIMIT];
};
