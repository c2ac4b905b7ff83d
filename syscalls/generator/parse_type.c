#include "parser.h"

static void parse_storage(struct lexer *lexer, struct type_syntax *type)
{
	if (take_if(lexer, ":"))
		type->storage = expect_name(lexer, "a storage");
}

static void parse_pointer(struct lexer *lexer, struct type_syntax *type, enum direction direction)
{
	type->form = FORM_POINTER;
	type->direction = direction;
	parse_storage(lexer, type);
	if (direction != DIRECTION_IN && take_if(lexer, "(")) {
		type->when = parse_expression(lexer);
		expect(lexer, ")");
	}
	type->target = parse_type(lexer);
	if (next_is_followed_by(lexer, '(') && take_if(lexer, "size")) {
		expect(lexer, "(");
		type->size = parse_expression(lexer);
		expect(lexer, ",");
		type->least_size = parse_expression(lexer);
		expect(lexer, ")");
	}
	type->is_joined = direction == DIRECTION_INOUT && take_if(lexer, "joined");
	type->is_unclosed = direction == DIRECTION_INOUT && take_if(lexer, "unclosed");
}

static void parse_hook_arguments(struct lexer *lexer, struct type_syntax *type)
{
	do {
		if (type->argument_count == HOOK_ARGUMENT_LIMIT)
			fail(type->place, "a hook takes at most %d arguments", HOOK_ARGUMENT_LIMIT);
		type->arguments[type->argument_count++] = parse_expression(lexer);
	} while (take_if(lexer, ","));
	expect(lexer, ")");
}

static void parse_brackets(struct lexer *lexer, struct type_syntax *type)
{
	type->has_brackets = true;
	if (take_if(lexer, "]"))
		return;
	type->length = parse_expression(lexer);
	if (take_if(lexer, ","))
		type->used = parse_expression(lexer);
	expect(lexer, "]");
	type->is_uncut = take_if(lexer, "uncut");
}

const struct type_syntax *parse_type(struct lexer *lexer)
{
	static const char *const directions[] = {
		[DIRECTION_IN] = "in", [DIRECTION_OUT] = "out", [DIRECTION_INOUT] = "inout"};
	struct type_syntax *type = NEW(struct type_syntax);

	type->place = lexer->token.place;
	for (unsigned direction = 0; direction < ARRAY_LENGTH(directions); direction++) {
		if (take_if(lexer, directions[direction])) {
			parse_pointer(lexer, type, direction);
			return type;
		}
	}

	type->form = take_if(lexer, "@") ? FORM_HOOK : FORM_NAMED;
	bool has_arguments = type->form == FORM_HOOK && next_is_followed_by(lexer, '(');
	type->name = expect_name(lexer, "a type");
	if (has_arguments && take_if(lexer, "("))
		parse_hook_arguments(lexer, type);
	parse_storage(lexer, type);
	if (take_if(lexer, "["))
		parse_brackets(lexer, type);
	return type;
}
