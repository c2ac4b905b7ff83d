/* What is known of a syscall without decoding it. The tables are generated from syscalls/. */
#pragma once

#include "abi/abi.h"
#include "abi/attributes.h"
#include "abi/sqe.h"

/* Every known number and row is below this, in every ABI. */
#define SYSCALL_NUMBER_LIMIT 1024
/* The calls inside multiplexers, such as i386's socketcall, have the rows from this one on. In a
 * 64-bit ABI, io_uring's operations have them, by opcode. */
#define FIRST_INNER_ROW 900

enum syscall_class {
	CLASS_FILE = 1 << 0,
	CLASS_DESC = 1 << 1,
	CLASS_PROCESS = 1 << 2,
	CLASS_NET = 1 << 3,
	CLASS_SIGNAL = 1 << 4,
	CLASS_IPC = 1 << 5,
	CLASS_MEMORY = 1 << 6,
	CLASS_CREDS = 1 << 7,
	CLASS_CLOCK = 1 << 8,
	CLASS_PURE = 1 << 9,
	CLASS_STAT = 1 << 10,
	CLASS_LSTAT = 1 << 11,
	CLASS_FSTAT = 1 << 12,
	CLASS_ANY_STAT = 1 << 13,
	CLASS_STATFS = 1 << 14,
	CLASS_FSTATFS = 1 << 15,
	CLASS_ANY_STATFS = 1 << 16,
};

struct signature;

struct syscall {
	const char *name;
	const struct signature *signature;
	uint32_t classes;
	uint8_t arg_count; /* Registers used. */

	uint16_t row;           /* Its number, unless it is an inner call. */
	uint16_t number;        /* The kernel's; for an inner call, its multiplexer's. */
	uint8_t selector;       /* What chooses an inner call. */
	uint32_t selector_mask; /* The bits of a multiplexer's first argument that do; else 0. */

	uint64_t attributes;                /* A bit for each enum call_attribute. */
	uint8_t roles[ARGUMENT_ROLE_COUNT]; /* The argument's register plus one, or 0. */
	uint8_t timeout_size;               /* Of the struct that ARG_TIMEOUT points to, or 0. */

	bool is_operation;
	uint8_t sqe_fields[SYSCALL_MAX_ARGS]; /* Where an operation's arguments come from. */
};

/* SYSCALL may be NULL in these two. */
static inline bool syscall_has(const struct syscall *syscall, enum call_attribute attribute)
{
	return syscall && syscall->attributes >> attribute & 1;
}

/* -1 if it has no such argument. */
static inline int syscall_register_of(const struct syscall *syscall, enum argument_role role)
{
	return syscall ? syscall->roles[role] - 1 : -1;
}

/* NULL for an unused row. */
const struct syscall *syscall_by_row(enum abi abi, uint64_t row);
/* NULL if there is none, or if MULTIPLEXER is an ordinary call. */
const struct syscall *syscall_inside(const struct syscall *multiplexer, uint64_t first_argument);

/* NULL in an ABI that has none. */
const struct syscall *syscall_of_operation(enum abi abi, uint8_t opcode);

/* These find no inner call. NULL for an unknown number. */
const struct syscall *syscall_by_number(enum abi abi, uint64_t number);
/* -1 if the ABI has no such call. */
int syscall_number_by_name(enum abi abi, const char *name);
