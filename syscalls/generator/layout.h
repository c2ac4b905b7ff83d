/* Sizes, alignments and offsets in one ABI. */
#pragma once

#include "symbols.h"

/* A type with its aliases resolved. */
struct shape {
	enum type_kind kind;
	unsigned storage;
	enum number_style style;
	unsigned size;
	unsigned alignment;
	const struct type_syntax *syntax;
	struct declaration *declaration; /* A struct's or a table's. */
};

struct branch {
	const struct case_syntax *syntax;
	const struct layout *layout;
	struct branch *next;
};

struct member {
	const struct item_syntax *syntax;
	unsigned offset;
	struct shape shape;
	struct branch *branches; /* A switch's. */
	struct member *next;
};

/* A struct, a call's arguments, or one case of a switch in either. */
struct layout {
	const struct layout *parent;
	const struct block_syntax *syntax;
	bool is_call;
	bool is_packed;
	struct member *members;
	unsigned end;
	unsigned alignment;
};

struct shape shape_of(struct view view, const struct type_syntax *type);
/* Of one element of a type with brackets. */
struct shape element_shape(struct view view, const struct type_syntax *type);
/* Of what a struct, enum, flags or type declaration names. */
struct shape declared_shape(struct view view, struct declaration *declaration);
/* Of a struct or a call. */
const struct layout *layout_of(struct view view, struct declaration *declaration);

/* Looks in LAYOUT, then in those around it. */
const struct member *find_member(const struct layout *layout, const char *name);
