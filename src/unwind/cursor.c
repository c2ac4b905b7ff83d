#include "unwind/cursor.h"

#define FIRST_GUESS 4096
#define FURTHER_READ 16384
/* A frame's return address is read first, and its saved registers lie just below. */
#define SAVED_REGISTERS_SIZE 256

static void fill(struct stack_window *stack, remote_ptr start, size_t length)
{
	stack->start = start;
	stack->length = stack->memory->read(stack->memory, start, stack->bytes, length);
}

void cursor_start(struct cursor *cursor, const struct unwind_registers *registers,
		  struct stack_window *stack, struct source *memory, size_t expected_size)
{
	*cursor = (struct cursor){
		.registers = *registers,
		.lost = registers->unknown,
		.word_size = abi_word_size(registers->abi),
		.stack = stack,
	};
	stack->memory = memory;
	fill(stack, registers->value[registers->sp],
	     expected_size ? min_u64(expected_size, STACK_WINDOW_SIZE) : FIRST_GUESS);
}

static bool in_window(const struct cursor *cursor, remote_ptr address)
{
	uint64_t skipped = address - cursor->stack->start;

	return skipped < cursor->stack->length &&
	       cursor->stack->length - skipped >= cursor->word_size;
}

bool cursor_read_word(const struct cursor *cursor, remote_ptr address, uint64_t *word)
{
	struct stack_window *stack = cursor->stack;

	if (!in_window(cursor, address)) {
		fill(stack, address - SAVED_REGISTERS_SIZE, FURTHER_READ);
		if (!in_window(cursor, address))
			fill(stack, address, FURTHER_READ);
		if (!in_window(cursor, address))
			return false;
	}

	const uint8_t *bytes = stack->bytes + (address - stack->start);
	if (cursor->word_size == sizeof *word) {
		memcpy(word, bytes, sizeof *word);
	} else {
		uint32_t narrow;

		memcpy(&narrow, bytes, sizeof narrow);
		*word = narrow;
	}
	return true;
}

bool cursor_get(const struct cursor *cursor, uint64_t number, uint64_t *value)
{
	if (number >= UNWIND_REGISTER_LIMIT || (cursor->lost >> number & 1))
		return false;
	if (cursor->saved >> number & 1)
		return cursor_read_word(cursor, cursor->registers.value[number], value);
	*value = cursor->registers.value[number];
	return true;
}
