#include "arch/operand.h"

#include <stdlib.h>

/* The length of a prefix such as "-4@" or "8f@" at TEXT, or 0. */
static size_t prefix_length(const char *text)
{
	size_t sign = *text == '-';
	size_t length = sign + strspn(text + sign, "0123456789");

	if (length == sign)
		return 0;
	length += text[length] == 'f';
	return text[length] == '@' ? length + 1 : 0;
}

bool operand_take_size(const char **next, unsigned word_size, struct sdt_operand *operand)
{
	size_t length = prefix_length(*next);
	uint64_t size = word_size;

	/* The first version of the notes had none. */
	operand->is_signed = !length || **next == '-';
	if (length) {
		size = strtoull(*next + operand->is_signed, NULL, 10);
		*next += length;
		operand->is_float = (*next)[-2] == 'f';
	}
	operand->size = (uint8_t)size;
	return size == 4 || size == 8 || (!operand->is_float && (size == 1 || size == 2));
}

/* An operand with a size may have spaces in it. */
const char *operand_end(const char *start)
{
	bool sized = prefix_length(start);
	const char *end = strchrnul(start, ' ');

	while (sized && *end && !prefix_length(end + 1))
		end = strchrnul(end + 1, ' ');
	return end;
}
