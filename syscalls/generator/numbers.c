#include "numbers.h"

#include "parser.h"
#include <inttypes.h>

/* Follows "call A = B". Classes, and attributes, are those of the first call that has any. */
static struct declaration *original_of(struct view view, struct declaration *call,
				       uint32_t *classes, const struct call_attributes **attributes)
{
	*classes = call->classes;
	*attributes = &call->attributes;
	for (unsigned steps = 0; call->same_as; steps++) {
		struct declaration *other = find_call(view, call->same_as);

		if (!other)
			fail(call->place, "unknown call '%s'", call->same_as);
		if (steps == SYSCALL_NUMBER_LIMIT)
			fail(call->place, "'%s' is described as itself", call->name);
		call = other;
		call->has_number = true;
		if (!*classes)
			*classes = call->classes;
		if (!(*attributes)->are_given)
			*attributes = &call->attributes;
	}
	return call;
}

static void add_attributes(struct buffer *row, struct view view, struct place place,
			   const struct layout *layout, const struct call_attributes *attributes)
{
	buffer_printf(row, ", .attributes = %#" PRIx64, attributes->bits);
	for (enum argument_role role = 0; role < ARGUMENT_ROLE_COUNT; role++) {
		if (!attributes->roles[role])
			continue;

		const struct member *member = find_member(layout, attributes->roles[role]);
		if (!member)
			fail(place, "an attribute names '%s', which is no argument",
			     attributes->roles[role]);
		buffer_printf(row, ", .roles[%u] = %u", role,
			      member->offset / abi_word_size(view.abi) + 1);
		if (role == ARG_TIMEOUT && member->shape.kind == TYPE_POINTER)
			buffer_printf(row, ", .timeout_size = %u",
				      shape_of(view, member->shape.syntax->target).size);
	}
}

struct numbering {
	struct compiler *compiler;
	struct lexer lexer;
	struct buffer *output;
	unsigned next_inner_row;
};

static struct token take_number(struct lexer *lexer)
{
	if (lexer->token.kind != TOKEN_NUMBER)
		fail_expecting(lexer, "a number");
	return take(lexer);
}

static void add_sqe_fields(struct numbering *numbering)
{
#define AS_SPELLING(name, spelling, value) {#spelling, value},
	static const struct {
		const char *name;
		unsigned value;
	} fields[] = {SQE_FIELDS(AS_SPELLING)};
	struct lexer *lexer = &numbering->lexer;

	buffer_add_text(numbering->output, ", .is_operation = true");
	expect(lexer, "(");
	for (unsigned count = 0; !take_if(lexer, ")"); count++) {
		size_t i = 0;

		while (i < ARRAY_LENGTH(fields) && !take_if(lexer, fields[i].name))
			i++;
		if (i == ARRAY_LENGTH(fields) || count == SYSCALL_MAX_ARGS)
			fail_expecting(lexer, "a field of the submission queue entry");
		buffer_printf(numbering->output, ", .sqe_fields[%u] = %u", count, fields[i].value);
	}
}

/* NAME [= DESCRIPTION] [& MASK]. SYSCALL has its row and numbers already. */
static void add_syscall(struct numbering *numbering, struct syscall *syscall)
{
	struct compiler *compiler = numbering->compiler;
	struct lexer *lexer = &numbering->lexer;
	struct place place = lexer->token.place;
	const char *name = expect_name(lexer, "a call's name");
	const char *described = take_if(lexer, "=") ? expect_name(lexer, "a call's name") : name;
	struct declaration *call = find_call(compiler->view, described);

	if (!call)
		fail(place, "'%s' has no description", described);
	call->has_number = true;
	if (take_if(lexer, "&"))
		syscall->selector_mask = (uint32_t)take_number(lexer).value;

	const struct call_attributes *attributes;
	const struct layout *layout = layout_of(
		compiler->view, original_of(compiler->view, call, &syscall->classes, &attributes));
	buffer_printf(numbering->output,
		      "\t[%u] = {\"%s\", &described_signatures[%u], %#x, %u, .row = %u, "
		      ".number = %u, .selector = %u, .selector_mask = %#x",
		      syscall->row, name, compile_signature(compiler, layout), syscall->classes,
		      layout->end / abi_word_size(compiler->view.abi), syscall->row,
		      syscall->number, syscall->selector, syscall->selector_mask);
	add_attributes(numbering->output, compiler->view, call->place, layout, attributes);
	if (syscall->is_operation)
		add_sqe_fields(numbering);
	buffer_add_text(numbering->output, "},\n");
}

static void add_inner_syscalls(struct numbering *numbering, uint16_t multiplexer)
{
	expect(&numbering->lexer, "{");
	while (!take_if(&numbering->lexer, "}")) {
		struct token selector = take_number(&numbering->lexer);

		if (selector.value > UINT8_MAX || numbering->next_inner_row == SYSCALL_NUMBER_LIMIT)
			fail(selector.place, "there is no room for call %s", selector.text);
		add_syscall(numbering, &(struct syscall){
					       .row = (uint16_t)numbering->next_inner_row++,
					       .number = multiplexer,
					       .selector = (uint8_t)selector.value,
				       });
	}
}

static void add_operations(struct numbering *numbering, const char *path)
{
	for (lexer_open(&numbering->lexer, path); numbering->lexer.token.kind != TOKEN_END;) {
		struct token opcode = take_number(&numbering->lexer);

		if (opcode.value > UNKNOWN_OPERATION)
			fail(opcode.place, "there is no room for operation %s", opcode.text);
		add_syscall(numbering, &(struct syscall){
					       .row = (uint16_t)(FIRST_INNER_ROW + opcode.value),
					       .selector = (uint8_t)opcode.value,
					       .is_operation = true,
				       });
	}
}

void compile_numbers(struct compiler *compiler, const char *path, const char *operations_path,
		     struct buffer *output)
{
	struct numbering numbering = {compiler, .output = output,
				      .next_inner_row = FIRST_INNER_ROW};
	bool is_taken[FIRST_INNER_ROW] = {0};

	buffer_printf(output, "static const struct syscall %s_syscalls[] = {\n",
		      abi_traits(compiler->view.abi)->name);
	for (lexer_open(&numbering.lexer, path); numbering.lexer.token.kind != TOKEN_END;) {
		struct token number = take_number(&numbering.lexer);
		struct syscall syscall = {.row = (uint16_t)number.value,
					  .number = (uint16_t)number.value};

		if (number.value >= FIRST_INNER_ROW || is_taken[number.value])
			fail(number.place, "number %s is too large or already taken", number.text);
		is_taken[number.value] = true;
		add_syscall(&numbering, &syscall);
		if (syscall.selector_mask)
			add_inner_syscalls(&numbering, syscall.number);
	}
	if (abi_word_size(compiler->view.abi) == sizeof(uint64_t))
		add_operations(&numbering, operations_path);
	buffer_add_text(output, "};\n\n");
}
