/* DWARF's types, reduced to what leads to a lock. */
#pragma once

#include "locks/names/die_index.h"

enum type_kind {
	TYPE_OPAQUE,
	TYPE_WORD, /* An integer that can be a futex. */
	TYPE_LOCK, /* Its members are the data that it guards, in Rust. */
	TYPE_POINTER,
	TYPE_ARRAY,
	TYPE_SEQUENCE, /* A pointer and a bound: std::vector, Vec or a slice. */
	TYPE_STRUCT,
	TYPE_UNION,
	TYPE_VARIANTS, /* A union whose tag says which member it holds. */
};

/* What a type has in it, not counting what it points to. */
enum type_contents {
	HOLDS_LOCK = 1,
	HOLDS_WORD = 2,
	HOLDS_POINTER = 4,
};

struct member {
	const char *name; /* NULL if a path leaves it out: a base, or the inside of a wrapper. */
	uint64_t offset;
	const struct type *type;
	bool has_tag; /* A variant without one is the default. */
	uint64_t tag;
};

struct type {
	enum type_kind kind;
	unsigned contents;
	unsigned height;  /* Of the tree of its parts. Bounded, so that walks can recurse. */
	const char *name; /* May be NULL. */
	uint64_t size;
	bool is_open_ended; /* An array of no length, or a struct that ends in one. */
	bool is_reference;  /* A pointer that is followed without a sign. */
	bool has_end;       /* A sequence whose bound is a pointer, not a length. */

	Dwarf_Die target_die;
	const struct type *target; /* The element. For what is pointed to, call type_target. */
	uint64_t pointer_offset, bound_offset; /* Of a sequence. */
	uint64_t tag_offset, tag_size;         /* Of variants. */
	struct member *members;
	size_t member_count, member_capacity;
	struct type *next; /* In its table. */
};

/* Zero but for `index` to begin with. */
struct type_table {
	struct die_index *index;
	struct map by_die;
	struct type *all;
	long members_read;
};

void type_table_release(struct type_table *table);

/* No type contains itself, and none is NULL. */
const struct type *type_of_variable(struct type_table *table, Dwarf_Die *variable);

/* What a pointer or a sequence points to. */
const struct type *type_target(struct type_table *table, const struct type *pointer);
