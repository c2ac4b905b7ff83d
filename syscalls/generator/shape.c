#include "abi/storage.h"
#include "evaluate.h"
#include "layout.h"

#include <string.h>

#define WORD 0 /* The size of the ABI's long. */

static const struct builtin {
	const char *name;
	enum type_kind kind;
	unsigned storage;
	enum number_style style;
} builtins[] = {
	{"u8", TYPE_NUMBER, 1, NUMBER_UNSIGNED},
	{"u16", TYPE_NUMBER, 2, NUMBER_UNSIGNED},
	{"u32", TYPE_NUMBER, 4, NUMBER_UNSIGNED},
	{"u64", TYPE_NUMBER, 8, NUMBER_UNSIGNED},
	{"aligned_u64", TYPE_NUMBER, 8, NUMBER_UNSIGNED},
	{"uint", TYPE_NUMBER, 4, NUMBER_UNSIGNED},
	{"ulong", TYPE_NUMBER, WORD, NUMBER_UNSIGNED},
	{"be16", TYPE_NUMBER, 2 | STORAGE_BIG_ENDIAN, NUMBER_UNSIGNED},
	{"be32", TYPE_NUMBER, 4 | STORAGE_BIG_ENDIAN, NUMBER_UNSIGNED},
	{"be64", TYPE_NUMBER, 8 | STORAGE_BIG_ENDIAN, NUMBER_UNSIGNED},
	{"i8", TYPE_NUMBER, 1 | STORAGE_SIGNED, NUMBER_SIGNED},
	{"i16", TYPE_NUMBER, 2 | STORAGE_SIGNED, NUMBER_SIGNED},
	{"i32", TYPE_NUMBER, 4 | STORAGE_SIGNED, NUMBER_SIGNED},
	{"i64", TYPE_NUMBER, 8 | STORAGE_SIGNED, NUMBER_SIGNED},
	{"aligned_i64", TYPE_NUMBER, 8 | STORAGE_SIGNED, NUMBER_SIGNED},
	{"int", TYPE_NUMBER, 4 | STORAGE_SIGNED, NUMBER_SIGNED},
	{"long", TYPE_NUMBER, WORD | STORAGE_SIGNED, NUMBER_SIGNED},
	{"x8", TYPE_NUMBER, 1, NUMBER_HEX},
	{"x16", TYPE_NUMBER, 2, NUMBER_HEX},
	{"x32", TYPE_NUMBER, 4, NUMBER_HEX},
	{"x64", TYPE_NUMBER, 8, NUMBER_HEX},
	{"xlong", TYPE_NUMBER, WORD, NUMBER_HEX},
	{"oct", TYPE_NUMBER, 4, NUMBER_OCTAL},
	{"ptr", TYPE_ADDRESS, WORD, NUMBER_UNSIGNED},
	{"fd", TYPE_FD, 4 | STORAGE_SIGNED, NUMBER_UNSIGNED},
	{"dirfd", TYPE_DIRFD, 4 | STORAGE_SIGNED, NUMBER_UNSIGNED},
	{"bytes", TYPE_BYTES, 1, NUMBER_UNSIGNED},
	{"hexbytes", TYPE_HEX_BYTES, 1, NUMBER_UNSIGNED},
	{"chars", TYPE_CHARS, 1, NUMBER_UNSIGNED},
	{"pathchars", TYPE_PATH_CHARS, 1, NUMBER_UNSIGNED},
};

static const struct builtin *find_builtin(const char *name)
{
	for (size_t i = 0; i < ARRAY_LENGTH(builtins); i++)
		if (strcmp(builtins[i].name, name) == 0)
			return &builtins[i];
	return NULL;
}

/* i386 aligns nothing to more than four bytes, unless the kernel's header insists. */
static void store_as(struct view view, struct shape *shape, const struct builtin *builtin)
{
	unsigned word = abi_word_size(view.abi);

	shape->storage = builtin->storage | (storage_size(builtin->storage) == WORD ? word : 0);
	shape->size = storage_size(shape->storage);
	shape->alignment = strncmp(builtin->name, "aligned_", 8) == 0
				   ? shape->size
				   : (unsigned)min_u64(shape->size, word);
}

static void apply_storage(struct view view, struct shape *shape, struct place place,
			  const char *name)
{
	const struct builtin *builtin = find_builtin(name);

	if (!builtin || builtin->kind != TYPE_NUMBER)
		fail(place, "unknown storage '%s'", name);
	if (!type_is_scalar(shape->kind))
		fail(place, "only a scalar can have a storage");
	store_as(view, shape, builtin);
	if (shape->kind == TYPE_NUMBER && shape->style <= NUMBER_SIGNED)
		shape->style = shape->storage & STORAGE_SIGNED ? NUMBER_SIGNED : NUMBER_UNSIGNED;
}

struct shape declared_shape(struct view view, struct declaration *declaration)
{
	struct shape shape = {.declaration = declaration};

	if (find_builtin(declaration->name))
		fail(declaration->place, "'%s' is a built-in type", declaration->name);
	if (declaration->kind == DECLARE_STRUCT) {
		const struct layout *layout = layout_of(view, declaration);

		shape.kind = TYPE_STRUCT;
		shape.size = layout->end;
		shape.alignment = layout->alignment;
	} else if (declaration->kind == DECLARE_TYPE) {
		if (declaration->measuring[view.abi] == IN_PROGRESS)
			fail(declaration->place, "'%s' contains itself", declaration->name);
		declaration->measuring[view.abi] = IN_PROGRESS;
		shape = shape_of(view, declaration->type);
		declaration->measuring[view.abi] = DONE;
	} else {
		shape.kind = TYPE_CONSTANT;
		apply_storage(view, &shape, declaration->place, declaration->storage);
	}
	return shape;
}

static struct shape named_shape(struct view view, const struct type_syntax *type)
{
	const struct builtin *builtin = find_builtin(type->name);

	if (builtin) {
		struct shape shape = {
			.kind = builtin->kind, .style = builtin->style, .syntax = type};

		store_as(view, &shape, builtin);
		return shape;
	}

	struct declaration *declaration = find_type(view, type->name);
	if (!declaration)
		fail(type->place, "unknown type '%s'", type->name);
	return declared_shape(view, declaration);
}

struct shape element_shape(struct view view, const struct type_syntax *type)
{
	struct shape shape = {.syntax = type, .size = 1, .alignment = 1};

	if (type->form == FORM_NAMED) {
		shape = named_shape(view, type);
	} else if (type->form == FORM_POINTER) {
		shape.kind = TYPE_POINTER;
		store_as(view, &shape, find_builtin("ptr"));
	} else if (type->storage) {
		shape.kind = TYPE_VALUE_HOOK;
	} else {
		shape.kind = type->has_brackets ? TYPE_BYTES_HOOK : TYPE_ADDRESS_HOOK;
	}
	if (type->storage)
		apply_storage(view, &shape, type->place, type->storage);
	return shape;
}

struct shape shape_of(struct view view, const struct type_syntax *type)
{
	struct shape shape = element_shape(view, type);
	bool is_run_itself = shape.syntax == type && type_is_run(shape.kind);

	if (!type->has_brackets) {
		if (is_run_itself || shape.kind == TYPE_ADDRESS_HOOK)
			shape.size = 0;
		return shape;
	}
	if (!shape.size)
		fail(type->place, "an array's elements need a size");
	if (!is_run_itself)
		shape = (struct shape){
			.kind = TYPE_ARRAY, .size = shape.size, .alignment = shape.alignment};

	bool is_fixed = type->length && is_constant(view, type->length);
	uint64_t count = is_fixed ? evaluate(view, type->length) : 0;
	if (count > TYPE_SIZE_LIMIT || count * shape.size > TYPE_SIZE_LIMIT)
		fail(type->place, "a type cannot be larger than %d bytes", TYPE_SIZE_LIMIT);
	shape.size *= (unsigned)count;
	shape.storage = 0;
	shape.syntax = type;
	return shape;
}
