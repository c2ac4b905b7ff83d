/* The descriptions as they were written. The generator runs once, so nothing here is freed. */
#pragma once

#include "abi/types.h"
#include "base/memory.h"
#include "lexer.h"

#define NEW(type) ((type *)xcalloc(1, sizeof(type)))

/* The ABIs that something is for. Of two declarations, the more specific one counts. */
struct abi_set {
	unsigned members; /* A bit for each enum abi. */
	enum {
		FOR_ANY,
		FOR_WORD_SIZE,
		FOR_FAMILY,
		FOR_ONE
	} specificity;
};

#define ANY_ABI ((struct abi_set){~0U, FOR_ANY})

static inline bool abi_set_has(struct abi_set set, enum abi abi)
{
	return set.members >> abi & 1;
}

enum term_kind {
	TERM_NUMBER,
	TERM_NAME,      /* A constant or a sibling. */
	TERM_MEMBER,    /* operands[0].name */
	TERM_POINTEE,   /* *operands[0] */
	TERM_SIZEOF,    /* sizeof(type) */
	TERM_OPERATION, /* Also ret and its kin, which have no operands. */
};

struct term {
	enum term_kind kind;
	struct place place;
	enum operation operation;
	uint64_t value;
	const char *name;
	const struct term *operands[3];
	const struct type_syntax *type;
	struct term *next; /* In a list of labels or names. */
};

enum type_form {
	FORM_NAMED,
	FORM_POINTER,
	FORM_HOOK,
};

struct type_syntax {
	enum type_form form;
	struct place place;
	const char *name;
	const char *storage;

	/* NAMED and HOOK: [length], [length, used] or []. */
	bool has_brackets;
	const struct term *length;
	const struct term *used;
	bool is_uncut;

	/* HOOK */
	const struct term *arguments[HOOK_ARGUMENT_LIMIT];
	unsigned argument_count;

	/* POINTER */
	enum direction direction;
	const struct type_syntax *target;
	const struct term *when;
	const struct term *size;
	const struct term *least_size;
	bool is_joined, is_unclosed;
};

enum item_form {
	FORM_VALUE,
	FORM_SWITCH,
	FORM_ITEMS_HOOK,
};

struct item_syntax {
	enum item_form form;
	struct place place;
	const char *name; /* A value's or a hook's. */
	const struct type_syntax *type;
	const struct term *value; /* After "=", or what a switch looks at. */
	const struct term *condition;
	const struct term *at;
	unsigned flags; /* enum item_flag */
	struct abi_set only;
	const struct case_syntax *cases;
	struct item_syntax *next;
};

struct block_syntax {
	const struct item_syntax *items;
	const struct term *order;
	const struct item_syntax *result; /* The value, then the note's items. */
};

struct case_syntax {
	struct place place;
	const char *use;           /* The name of a "cases" declaration, instead of the rest. */
	const struct term *labels; /* NULL for the default. */
	struct block_syntax block;
	struct case_syntax *next;
};

enum progress {
	NOT_STARTED,
	IN_PROGRESS,
	DONE,
};

struct entry {
	struct place place;
	enum constant_kind kind;
	bool is_use;
	const char *name; /* A constant's, a field's enum's, or what is used. */
	const struct term *value;
	struct entry *previous; /* Without a value, this one follows from that one. */
	bool is_flag;
	struct entry *next;
	struct entry *next_namesake;

	enum progress progress[ABI_COUNT];
	uint64_t values[ABI_COUNT];
	const struct declaration *owner;
};

enum declaration_kind {
	DECLARE_ENUM,
	DECLARE_FLAGS,
	DECLARE_CONST,
	DECLARE_STRUCT,
	DECLARE_TYPE,
	DECLARE_CASES,
	DECLARE_CALL,
	DECLARE_READS,
};

struct call_attributes {
	bool are_given;
	uint64_t bits;
	const char *roles[ARGUMENT_ROLE_COUNT]; /* The names of items. */
};

struct declaration {
	enum declaration_kind kind;
	struct place place;
	const char *name;
	struct abi_set abis;
	struct declaration *next;
	struct declaration *next_namesake;

	/* ENUM, FLAGS, CONST */
	struct entry *entries;
	const char *storage;
	const char *unknown;
	const char *style;
	bool split, is_one_span;

	/* STRUCT, CALL, READS */
	struct block_syntax block;
	bool packed;
	bool is_attributes; /* A layout of netlink attributes. */
	const char *same_as;
	uint32_t classes;
	struct call_attributes attributes;

	const struct type_syntax *type;  /* TYPE */
	const struct case_syntax *cases; /* CASES */

	/* What later passes have worked out. */
	enum progress measuring[ABI_COUNT];
	const struct layout *layouts[ABI_COUNT];
	enum progress compiling[ABI_COUNT];
	unsigned rows[ABI_COUNT];
	bool has_number;
};
