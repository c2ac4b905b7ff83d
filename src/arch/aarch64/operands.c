/* The operands of SDT markers, such as "-4@x0", "8@[sp, 16]" or "4@[x1, x2, lsl 2]". */
#include "arch/aarch64/aarch64.h"

#include <ctype.h>
#include <stdlib.h>

#define VECTOR_COUNT 32

static bool take(const char **next, const char *text)
{
	const char *at = *next + strspn(*next, " ");
	bool found = strncmp(at, text, strlen(text)) == 0;

	*next = found ? at + strlen(text) : *next;
	return found;
}

static bool take_number(const char **next, uint64_t *value)
{
	const char *at = *next + strspn(*next, " #");
	char *end;

	if (!isdigit((unsigned char)at[*at == '-']))
		return false;
	*value = strtoull(at, &end, 0);
	*next = end;
	return true;
}

/* One of LETTERS and a number below LIMIT. Returns the letter, or 0. */
static char take_numbered(const char **next, const char *letters, unsigned limit, uint8_t *number)
{
	const char *at = *next + strspn(*next, " ");
	char *end;

	if (!*at || !strchr(letters, *at) || !isdigit((unsigned char)at[1]))
		return 0;

	unsigned long found = strtoul(at + 1, &end, 10);
	if (found >= limit)
		return 0;
	*number = (uint8_t)found;
	*next = end;
	return *at;
}

static bool take_register(const char **next, struct sdt_register *found)
{
	char width = take_numbered(next, "xw", SP, &found->number);

	if (!width && !take(next, "sp"))
		return false;
	found->number = width ? found->number : SP;
	found->size = width == 'w' ? sizeof(uint32_t) : sizeof(uint64_t);
	return true;
}

/* After the bracket. An index that is extended by its sign, or part of a symbol, is not known. */
static bool take_address(const char **next, struct sdt_operand *operand)
{
	uint64_t shift = 0;

	if (!take_register(next, &operand->base))
		return false;
	if (take(next, ",") && !take_number(next, &operand->displacement)) {
		if (!take_register(next, &operand->index) ||
		    (take(next, ",") && !take(next, "lsl") && !take(next, "uxtw")) ||
		    (take_number(next, &shift) && shift > 3))
			return false;
		operand->scale = (uint8_t)(1U << shift);
	}
	return take(next, "]");
}

static enum sdt_place take_place(const char **next, struct sdt_operand *operand)
{
	if (take(next, "["))
		return take_address(next, operand) ? SDT_MEMORY : SDT_UNKNOWN;
	if (take_register(next, &operand->base))
		return SDT_REGISTER;
	if (take_numbered(next, "vds", VECTOR_COUNT, &operand->base.number))
		return SDT_VECTOR;
	return take(next, "xzr") || take(next, "wzr") || take_number(next, &operand->displacement)
		       ? SDT_CONSTANT
		       : SDT_UNKNOWN;
}

size_t aarch64_parse_operands(const char *text, unsigned word_size, struct sdt_operand *operands,
			      size_t limit)
{
	size_t count = 0;

	for (; *(text += strspn(text, " ")); count++) {
		const char *end = operand_end(text);
		struct sdt_operand operand = {0};

		if (operand_take_size(&text, word_size, &operand))
			operand.place = take_place(&text, &operand);
		if (count < limit)
			operands[count] = operand.place && text + strspn(text, " ") >= end
						  ? operand
						  : (struct sdt_operand){0};
		text = end;
	}
	return count;
}
