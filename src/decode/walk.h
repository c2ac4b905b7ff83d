/* What the parts of the table walker share. Hand-written decoders use described.h instead. */
#pragma once

#include "decode/described.h"

/* The struct or the registers that items lie in. */
struct scope {
	struct bytes bytes;
	remote_ptr address; /* 0 if unknown. */
	uint64_t size_given;
};

/* An inout struct is printed twice. */
enum pass {
	PASS_ONLY,
	PASS_BEFORE,
	PASS_AFTER,
};

/* expressions.c */
uint64_t evaluate(struct decoder *d, const struct scope *scope, unsigned expression);

/* items.c */
bool item_applies(struct decoder *d, const struct scope *scope, const struct item *item);
uint64_t item_scalar(struct decoder *d, const struct scope *scope, const struct item *item);
void emit_item_key(struct decoder *d, const struct item *item);
void decode_item(struct decoder *d, const struct scope *scope, const struct item *item);
/* NULL if no case matches. */
const struct signature *select_case(struct decoder *d, const struct scope *scope,
				    const struct type *type);

/* types.c. SCOPE is where the type's expressions find their siblings. */
void walk_scalar(struct decoder *d, const struct scope *scope, const struct type *type,
		 uint64_t value);
void walk_in_place(struct decoder *d, const struct scope *scope, const struct type *type,
		   size_t offset);
/* False if it could only emit the address. */
bool walk_pointee(struct decoder *d, const struct scope *scope, const struct type *pointer,
		  remote_ptr address, enum pass pass);
bool is_written(struct decoder *d, const struct scope *scope, const struct type *pointer);

/* structs.c */
void walk_struct(struct decoder *d, const struct scope *own, const struct type *type);
bool walk_struct_at(struct decoder *d, const struct scope *scope, const struct type *pointer,
		    remote_ptr address, enum pass pass);

/* arguments.c. The first returns false if some arguments wait for the exit. */
bool walk_entry(struct decoder *d);
void walk_exit(struct decoder *d);
void walk_result(struct decoder *d);
