#include "numbers.h"

#include "parser.h"

#include <inttypes.h>

/* Follows "call A = B". The classes are those of the first call on the way that has any. */
static struct declaration *original_of(struct view view, struct declaration *call,
				       uint32_t *classes)
{
	*classes = call->classes;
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
	}
	return call;
}

static void add_syscall(struct compiler *compiler, struct declaration *call, uint64_t number,
			struct buffer *output)
{
	uint32_t classes;
	const struct layout *layout =
		layout_of(compiler->view, original_of(compiler->view, call, &classes));

	call->has_number = true;
	buffer_printf(output, "\t[%" PRIu64 "] = {\"%s\", &described_signatures[%u], %#x, %u},\n",
		      number, call->name, compile_signature(compiler, layout), classes,
		      layout->end / abi_word_size(compiler->view.abi));
}

void compile_numbers(struct compiler *compiler, const char *path, struct buffer *output)
{
	bool is_taken[SYSCALL_NUMBER_LIMIT] = {0};
	struct lexer lexer;

	buffer_printf(output, "static const struct syscall %s_syscalls[] = {\n",
		      abi_names[compiler->view.abi]);
	for (lexer_open(&lexer, path); lexer.token.kind != TOKEN_END;) {
		if (lexer.token.kind != TOKEN_NUMBER)
			fail_expecting(&lexer, "a number");

		struct token number = take(&lexer);
		const char *name = expect_name(&lexer, "a call's name");
		struct declaration *call = find_call(compiler->view, name);

		if (number.value >= SYSCALL_NUMBER_LIMIT || is_taken[number.value])
			fail(number.place, "number %s is too large or already taken", number.text);
		if (!call)
			fail(number.place, "'%s' has no description", name);
		is_taken[number.value] = true;
		add_syscall(compiler, call, number.value, output);
	}
	buffer_add_text(output, "};\n\n");
}
