/* Turns declarations into rows of the tables in abi/types.h. Each function returns an index. */
#pragma once

#include "layout.h"
#include "pool.h"

/* The members of union hook in decode/hooks.h. */
enum hook_form {
	HOOK_VALUE,
	HOOK_BYTES,
	HOOK_ARGUMENTS,
	HOOK_NOTE,
};

struct hook {
	const char *name;
	enum hook_form form;
	unsigned extra_count;
	struct place place;
	struct hook *next;
};

struct tables {
	struct pool names;
	struct pool constants;
	struct pool constant_tables;
	struct pool expressions;
	struct pool types;
	struct pool items;
	struct pool signatures;
	struct pool cases;
	struct pool hooks;
	struct hook *hook_uses; /* One for each hook in each file that names it. */
};

struct compiler {
	struct view view;
	struct tables *tables;
	const struct layout *scope; /* Where siblings are found; may be NULL. */
	bool uses_result;           /* Set by an expression that only the call's exit can tell. */
};

/* TERM may be NULL. */
unsigned compile_expression(struct compiler *compiler, const struct term *term);
/* The storage that TERM's value has passed through; 0 unless it just names a sibling. */
unsigned sibling_storage(const struct compiler *compiler, const struct term *term);

unsigned compile_table(struct compiler *compiler, struct declaration *table);
unsigned compile_shape(struct compiler *compiler, struct shape shape);
unsigned compile_hook(struct compiler *compiler, struct hook hook);
/* A hook that gets an address, or the registers, must say what it reads. */
void require_reads(const struct compiler *compiler, const char *hook, struct place place);
unsigned add_type(struct compiler *compiler, struct type type);

unsigned compile_struct(struct compiler *compiler, struct declaration *structure);
unsigned compile_signature(struct compiler *compiler, const struct layout *layout);
