#include "compile.h"
#include "evaluate.h"

unsigned add_type(struct compiler *compiler, struct type type)
{
	return pool_add_row(
		&compiler->tables->types,
		".kind = %u, .storage = %u, .style = %u, .direction = %u, .target = %u, "
		".length = %u, .when = %u, .arguments = {%u, %u, %u}, .first = %u, "
		".count = %u, .size = %u, .has_exit_items = %d, .is_uncut = %d, .is_joined = %d, "
		".is_unclosed = %d, .is_attributes = %d",
		type.kind, type.storage, type.style, type.direction, type.target, type.length,
		type.when, type.arguments[0], type.arguments[1], type.arguments[2], type.first,
		type.count, type.size, type.has_exit_items, type.is_uncut, type.is_joined,
		type.is_unclosed, type.is_attributes);
}

unsigned compile_hook(struct compiler *compiler, struct hook hook)
{
	static const char *const members[] = {[HOOK_VALUE] = "value",
					      [HOOK_BYTES] = "bytes",
					      [HOOK_ARGUMENTS] = "arguments",
					      [HOOK_NOTE] = "note"};
	struct hook **link = &compiler->tables->hook_uses;
	bool is_listed = false;

	for (; *link; link = &(*link)->next) {
		const struct hook *other = *link;

		if (strcmp(other->name, hook.name) != 0)
			continue;
		if (other->form != hook.form || other->extra_count != hook.extra_count)
			fail(hook.place, "'@%s' has other parameters at %s:%u", hook.name,
			     other->place.file, other->place.line);
		is_listed |= other->place.file == hook.place.file;
	}
	if (!is_listed) {
		*link = NEW(struct hook);
		**link = hook;
	}
	return pool_add_row(&compiler->tables->hooks, ".%s%.0u = decode_%s", members[hook.form],
			    hook.extra_count, hook.name);
}

void require_reads(const struct compiler *compiler, const char *hook, struct place place)
{
	if (!find_reads(compiler->view, hook))
		fail(place, "'@%s' does not say what it reads", hook);
}

static void fill_hook(struct compiler *compiler, struct type *type,
		      const struct type_syntax *syntax)
{
	struct hook hook = {
		.name = syntax->name,
		.form = type->kind == TYPE_BYTES_HOOK ? HOOK_BYTES : HOOK_VALUE,
		.extra_count = syntax->argument_count,
		.place = syntax->place,
	};

	type->target = (uint16_t)compile_hook(compiler, hook);
	for (unsigned i = 0; i < syntax->argument_count; i++)
		type->arguments[i] = (uint16_t)compile_expression(compiler, syntax->arguments[i]);
}

static void fill_length(struct compiler *compiler, struct type *type,
			const struct type_syntax *syntax)
{
	if (syntax->is_uncut && type->kind != TYPE_ARRAY)
		fail(syntax->place, "only an array can be uncut");
	type->is_uncut = syntax->is_uncut;
	if (syntax->length && is_constant(compiler->view, syntax->length)) {
		type->count = (uint32_t)evaluate(compiler->view, syntax->length);
		type->length = (uint16_t)compile_expression(compiler, syntax->used);
		if (!type->count)
			fail(syntax->place, "a fixed length cannot be zero");
	} else if (syntax->used) {
		fail(syntax->place, "the first of two lengths must be constant");
	} else {
		type->length = (uint16_t)compile_expression(compiler, syntax->length);
	}
}

static void fill_pointer(struct compiler *compiler, struct type *type,
			 const struct type_syntax *syntax)
{
	struct shape target = shape_of(compiler->view, syntax->target);
	bool is_text = target.kind == TYPE_CHARS || target.kind == TYPE_PATH_CHARS;
	bool used_result = compiler->uses_result;

	if (type_is_run(target.kind) && !is_text && !target.syntax->length)
		fail(syntax->place, "what a pointer points to needs a length");
	if (syntax->size && target.kind != TYPE_STRUCT)
		fail(syntax->place, "only a struct can have a size()");
	if ((syntax->is_joined || syntax->is_unclosed) && target.kind != TYPE_STRUCT)
		fail(syntax->place, "only a struct can be joined");

	if (target.kind == TYPE_ADDRESS_HOOK)
		require_reads(compiler, target.syntax->name, syntax->place);
	type->is_joined = syntax->is_joined;
	type->is_unclosed = syntax->is_unclosed;
	type->direction = (uint8_t)syntax->direction;
	type->when = (uint16_t)compile_expression(compiler, syntax->when);
	/* An inout pointer's condition is about its second printing. */
	compiler->uses_result = used_result;
	type->target = (uint16_t)compile_shape(compiler, target);
	type->length = (uint16_t)compile_expression(compiler, syntax->size);
	if (syntax->size)
		type->count = (uint32_t)evaluate(compiler->view, syntax->least_size);
}

unsigned compile_shape(struct compiler *compiler, struct shape shape)
{
	struct type type = {
		.kind = (uint8_t)shape.kind,
		.storage = (uint8_t)shape.storage,
		.style = (uint8_t)shape.style,
		.size = (uint16_t)shape.size,
	};

	if (type_is_run(shape.kind))
		fill_length(compiler, &type, shape.syntax);
	switch (shape.kind) {
	case TYPE_STRUCT:
		return compile_struct(compiler, shape.declaration);
	case TYPE_CONSTANT:
		type.target = (uint16_t)compile_table(compiler, shape.declaration);
		break;
	case TYPE_POINTER:
		fill_pointer(compiler, &type, shape.syntax);
		break;
	case TYPE_ARRAY:
		type.target = (uint16_t)compile_shape(compiler,
						      element_shape(compiler->view, shape.syntax));
		break;
	case TYPE_VALUE_HOOK:
	case TYPE_BYTES_HOOK:
	case TYPE_ADDRESS_HOOK:
		fill_hook(compiler, &type, shape.syntax);
		break;
	default:
		break;
	}
	return add_type(compiler, type);
}
