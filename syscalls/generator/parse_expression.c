#include "parser.h"

#include <string.h>

static const struct binary_operator {
	const char *text;
	unsigned precedence;
	enum operation operation;
} binary_operators[] = {
	{"||", 1, OP_OR},
	{"&&", 2, OP_AND},
	{"|", 3, OP_BIT_OR},
	{"^", 4, OP_BIT_XOR},
	{"&", 5, OP_BIT_AND},
	{"==", 6, OP_EQUAL},
	{"!=", 6, OP_NOT_EQUAL},
	{"<", 7, OP_LESS},
	{">", 7, OP_GREATER},
	{"<=", 7, OP_LESS_OR_EQUAL},
	{">=", 7, OP_GREATER_OR_EQUAL},
	{"<<", 8, OP_SHIFT_LEFT},
	{">>", 8, OP_SHIFT_RIGHT},
	{"+", 9, OP_ADD},
	{"-", 9, OP_SUBTRACT},
	{"*", 10, OP_MULTIPLY},
	{"/", 10, OP_DIVIDE},
};

static const struct {
	const char *name;
	enum operation operation;
} call_facts[] = {
	{"ret", OP_RESULT},
	{"errno", OP_ERRNO},
	{"interrupted", OP_INTERRUPTED},
	{"abbreviated", OP_ABBREVIATED},
	{"extended", OP_EXTENDED},
	{"opaque", OP_OPAQUE},
	{"size_given", OP_SIZE_GIVEN},
	{"value_kept", OP_KEPT},
};

/* By the direction bits of an ioctl request. */
static const char *const request_macros[] = {"_IO", "_IOW", "_IOR", "_IOWR"};

static struct term *new_term(enum term_kind kind, struct place place)
{
	struct term *term = NEW(struct term);

	term->kind = kind;
	term->place = place;
	return term;
}

static struct term *number(struct place place, uint64_t value)
{
	struct term *term = new_term(TERM_NUMBER, place);

	term->value = value;
	return term;
}

static struct term *combine(enum operation operation, const struct term *a, const struct term *b)
{
	struct term *term = new_term(TERM_OPERATION, a->place);

	term->operation = operation;
	term->operands[0] = a;
	term->operands[1] = b;
	return term;
}

static struct term *parse_size_of_type(struct lexer *lexer)
{
	struct term *term = new_term(TERM_SIZEOF, lexer->token.place);

	term->type = parse_type(lexer);
	return term;
}

static struct term *add_shifted(const struct term *sum, const struct term *part, unsigned shift)
{
	return combine(OP_BIT_OR, sum, combine(OP_SHIFT_LEFT, part, number(part->place, shift)));
}

static struct term *parse_request(struct lexer *lexer, unsigned direction)
{
	struct term *request = number(lexer->token.place, (uint64_t)direction << 30);

	expect(lexer, "(");
	request = add_shifted(request, parse_expression(lexer), 8);
	expect(lexer, ",");
	request = add_shifted(request, parse_expression(lexer), 0);
	if (direction) {
		expect(lexer, ",");
		bool is_number = lexer->token.kind == TOKEN_NUMBER;
		request = add_shifted(
			request, is_number ? parse_expression(lexer) : parse_size_of_type(lexer),
			16);
	}
	expect(lexer, ")");
	return request;
}

static struct term *parse_function(struct lexer *lexer)
{
	struct term *term;

	for (unsigned direction = 0; direction < ARRAY_LENGTH(request_macros); direction++)
		if (take_if(lexer, request_macros[direction]))
			return parse_request(lexer, direction);

	if (take_if(lexer, "sizeof")) {
		expect(lexer, "(");
		term = parse_size_of_type(lexer);
	} else if (take_if(lexer, "min")) {
		expect(lexer, "(");
		term = parse_expression(lexer);
		expect(lexer, ",");
		term = combine(OP_MIN, term, parse_expression(lexer));
	} else {
		fail(lexer->token.place, "unknown function '%s'", lexer->token.text);
	}
	expect(lexer, ")");
	return term;
}

static struct term *parse_name(struct lexer *lexer)
{
	struct term *term = new_term(TERM_NAME, lexer->token.place);

	term->name = expect_name(lexer, "an expression");
	for (size_t i = 0; i < ARRAY_LENGTH(call_facts); i++) {
		if (strcmp(term->name, call_facts[i].name) == 0) {
			term->kind = TERM_OPERATION;
			term->operation = call_facts[i].operation;
			return term;
		}
	}
	while (take_if(lexer, ".")) {
		struct term *member = new_term(TERM_MEMBER, term->place);

		member->operands[0] = term;
		member->name = expect_name(lexer, "a field's name");
		term = member;
	}
	return term;
}

struct term *parse_operand(struct lexer *lexer)
{
	struct place place = lexer->token.place;

	if (take_if(lexer, "-"))
		return combine(OP_SUBTRACT, number(place, 0), parse_operand(lexer));
	if (take_if(lexer, "~"))
		return combine(OP_BIT_XOR, number(place, UINT64_MAX), parse_operand(lexer));
	if (take_if(lexer, "!"))
		return combine(OP_EQUAL, number(place, 0), parse_operand(lexer));
	if (take_if(lexer, "*")) {
		struct term *pointee = new_term(TERM_POINTEE, place);

		pointee->operands[0] = parse_name(lexer);
		return pointee;
	}
	if (take_if(lexer, "(")) {
		struct term *inner = parse_expression(lexer);

		expect(lexer, ")");
		return inner;
	}
	if (lexer->token.kind == TOKEN_NUMBER)
		return number(place, take(lexer).value);
	if (lexer->token.kind == TOKEN_NAME && next_is_followed_by(lexer, '('))
		return parse_function(lexer);
	return parse_name(lexer);
}

static const struct binary_operator *next_operator(const struct lexer *lexer)
{
	for (size_t i = 0; i < ARRAY_LENGTH(binary_operators); i++)
		if (next_is(lexer, binary_operators[i].text))
			return &binary_operators[i];
	return NULL;
}

/* Takes the operators that bind more tightly than PRECEDENCE. */
static struct term *parse_binary(struct lexer *lexer, unsigned precedence)
{
	struct term *left = parse_operand(lexer);
	const struct binary_operator *found;

	while ((found = next_operator(lexer)) && found->precedence > precedence) {
		take(lexer);
		left = combine(found->operation, left, parse_binary(lexer, found->precedence));
	}
	return left;
}

struct term *parse_expression(struct lexer *lexer)
{
	struct term *term = parse_binary(lexer, 0);

	if (take_if(lexer, "?")) {
		term = combine(OP_CHOOSE, term, parse_expression(lexer));
		expect(lexer, ":");
		term->operands[2] = parse_expression(lexer);
	}
	return term;
}
