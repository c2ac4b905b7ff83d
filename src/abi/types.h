/*
 * The types and signatures of syscalls/, as generated tables. Rows refer to each other by index,
 * where 0 means none, and the ABIs share every row that is the same in both.
 */
#pragma once

#include "abi/constants.h"
#include "abi/expression.h"
#include "abi/syscalls.h"

/* The generator refuses descriptions that exceed these. */
#define TYPE_SIZE_LIMIT 8192
#define SWITCH_DEPTH_LIMIT 7
#define HOOK_ARGUMENT_LIMIT 3

enum type_kind {
	/* Scalars. */
	TYPE_NUMBER,
	TYPE_ADDRESS,
	TYPE_CONSTANT,
	TYPE_FD,
	TYPE_DIRFD,
	TYPE_VALUE_HOOK,
	TYPE_POINTER,

	/* Runs of `length` elements. */
	TYPE_ARRAY,
	TYPE_BYTES,
	TYPE_HEX_BYTES,
	TYPE_CHARS,
	TYPE_PATH_CHARS,
	TYPE_BYTES_HOOK,

	TYPE_STRUCT,
	TYPE_ADDRESS_HOOK, /* Behind a pointer only: C gets the address. */

	/* Items without a name. */
	TYPE_SWITCH,
	TYPE_ITEMS_HOOK,
};

enum direction {
	DIRECTION_IN,
	DIRECTION_OUT,
	DIRECTION_INOUT,
};

struct type {
	uint8_t kind;
	uint8_t storage;   /* Scalars. */
	uint8_t style;     /* NUMBER */
	uint8_t direction; /* POINTER */
	/* The pointee's or element's type, the table, the hook, or a switch's default signature. */
	uint16_t target;

	/* Expressions. */
	uint16_t length; /* A run's, if it is not fixed; a pointer's size(). */
	uint16_t when;   /* When a pointee has been written; what a switch looks at. */
	uint16_t arguments[HOOK_ARGUMENT_LIMIT];

	uint32_t first; /* A struct's items; a switch's cases. */
	uint32_t count; /* Of those; a run's fixed length; the least that a pointer's size() is. */
	uint16_t size;  /* In place. 0 for a run whose length is not fixed. */
	bool has_exit_items;
	bool is_attributes; /* STRUCT: a layout of netlink attributes. */
	bool is_uncut;      /* ARRAY: -s does not cut it. */
	bool is_joined;     /* POINTER: the exit continues the struct that the entry began. */
	bool is_unclosed;   /* POINTER: the exit only closes it, before the " => ". */
};

enum item_flag {
	ITEM_NONZERO = 1 << 0,
	ITEM_VERBOSE = 1 << 1,
	ITEM_LATE = 1 << 2,
	ITEM_ON_EXIT = 1 << 3,
	ITEM_ON_BOTH = 1 << 4,
	ITEM_UNLABELED = 1 << 5,
	ITEM_ANNOUNCED = 1 << 6,
	ITEM_INCIDENTAL = 1 << 7,
	/* For netlink's layouts. */
	ITEM_LEADS_WITH_FAMILY = 1 << 8,
	ITEM_SETS_KIND = 1 << 9,
	ITEM_SETS_SLAVE_KIND = 1 << 10,
	ITEM_UNTERMINATED = 1 << 11,
	ITEM_ONE_SPAN = 1 << 12,
	ITEM_ONE_SPAN_IF_LATE = 1 << 13,
	ITEM_ALWAYS = 1 << 14, /* In reads: a descriptor that is looked up even without -y. */
	ITEM_DESCRIPTORS_ONLY = 1 << 15, /* In reads: it is needed only with -y. */
	ITEM_KEPT = 1 << 16,
	ITEM_CHANGES = 1 << 17,
	ITEM_TEXT_IF_SHORT = 1 << 18,
};

struct item {
	uint32_t name;
	uint16_t type;
	uint16_t offset;
	uint16_t condition;
	uint16_t value; /* An expression that stands in for stored bytes. */
	uint32_t flags;
};

/* The items of a call or of a switch's case. A result is one item, then those of its note. */
struct signature {
	uint32_t first;
	uint32_t first_result;
	uint16_t count;
	uint16_t result_count;
};

struct switch_case {
	uint64_t label;
	uint16_t signature;
};

extern const struct type described_types[];
extern const struct item described_items[];
extern const struct signature described_signatures[];
extern const struct switch_case described_cases[];
extern const struct expression described_expressions[];
/* For each hook, the signature that says what it reads. */
extern const uint16_t described_reads[][ABI_COUNT];

/* Unused rows have no name. */
struct syscall_table {
	const struct syscall *rows;
	unsigned count;
};

extern const struct syscall_table described_syscalls[ABI_COUNT];

static inline bool type_is_scalar(enum type_kind kind)
{
	return kind <= TYPE_POINTER;
}

static inline bool type_is_run(enum type_kind kind)
{
	return kind >= TYPE_ARRAY && kind <= TYPE_BYTES_HOOK;
}
