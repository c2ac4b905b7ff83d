/* The operands of SDT markers, in the syntax of AT&T or of Intel. */
#include "arch/x86/x86.h"

#include <ctype.h>
#include <stdlib.h>

#define VECTOR_COUNT 16

struct parser {
	const char *next, *end;
	unsigned word_size;
	bool intel;
	bool from_ip; /* The operand names %rip. */
	struct sdt_operand *operand;
};

/* In the order of DWARF for x86-64. The names are for 8, 4, 2 and 1 bytes, and for the second. */
static const struct {
	const char *names[5];
	int number_on_i386;
} general_registers[] = {
	{{"rax", "eax", "ax", "al", "ah"}, 0}, {{"rdx", "edx", "dx", "dl", "dh"}, 2},
	{{"rcx", "ecx", "cx", "cl", "ch"}, 1}, {{"rbx", "ebx", "bx", "bl", "bh"}, 3},
	{{"rsi", "esi", "si", "sil"}, 6},      {{"rdi", "edi", "di", "dil"}, 7},
	{{"rbp", "ebp", "bp", "bpl"}, 5},      {{"rsp", "esp", "sp", "spl"}, 4},
	{{"r8", "r8d", "r8w", "r8b"}, -1},     {{"r9", "r9d", "r9w", "r9b"}, -1},
	{{"r10", "r10d", "r10w", "r10b"}, -1}, {{"r11", "r11d", "r11w", "r11b"}, -1},
	{{"r12", "r12d", "r12w", "r12b"}, -1}, {{"r13", "r13d", "r13w", "r13b"}, -1},
	{{"r14", "r14d", "r14w", "r14b"}, -1}, {{"r15", "r15d", "r15w", "r15b"}, -1},
};

/* Tokens */

static char peek(struct parser *parser)
{
	while (parser->next < parser->end && *parser->next == ' ')
		parser->next++;
	return (char)(parser->next < parser->end ? *parser->next : '\0');
}

static bool take(struct parser *parser, char wanted)
{
	if (peek(parser) != wanted)
		return false;
	parser->next++;
	return true;
}

static bool is_in_word(unsigned char character)
{
	return isalnum(character) || character >= 0x80 || character == '_' || character == '.' ||
	       character == '$';
}

static struct bytes take_word(struct parser *parser)
{
	peek(parser);

	const char *start = parser->next;
	while (parser->next < parser->end && is_in_word((unsigned char)*parser->next))
		parser->next++;
	return (struct bytes){(const uint8_t *)start, (size_t)(parser->next - start)};
}

static bool word_is(struct bytes word, const char *name)
{
	return name && strlen(name) == word.length &&
	       strncasecmp((const char *)word.data, name, word.length) == 0;
}

static bool take_number(struct parser *parser, uint64_t *value)
{
	char *end;

	if (!isdigit((unsigned char)peek(parser)))
		return false;
	*value = strtoull(parser->next, &end, 0);
	parser->next = end;
	return true;
}

/* Takes TEXT, a word and perhaps what follows it, or nothing at all. */
static bool take_text(struct parser *parser, const char *text)
{
	size_t length = strlen(text);

	peek(parser);
	if ((size_t)(parser->end - parser->next) < length ||
	    strncasecmp(parser->next, text, length) != 0)
		return false;

	const char *after = parser->next + length;
	if (after < parser->end && is_in_word((unsigned char)after[-1]) &&
	    is_in_word((unsigned char)*after))
		return false;
	parser->next = after;
	return true;
}

/* Registers */

static bool find_register(struct bytes name, unsigned word_size, struct sdt_register *found)
{
	static const uint8_t sizes[] = {8, 4, 2, 1, 1};

	for (size_t i = 0; i < ARRAY_LENGTH(general_registers); i++) {
		int number = word_size == 4 ? general_registers[i].number_on_i386 : (int)i;

		for (size_t part = 0; number >= 0 && part < ARRAY_LENGTH(sizes); part++) {
			if (sizes[part] > word_size ||
			    !word_is(name, general_registers[i].names[part]))
				continue;
			*found = (struct sdt_register){(uint8_t)number, sizes[part],
						       part == 4 ? 8 : 0};
			return true;
		}
	}
	return false;
}

static bool take_register(struct parser *parser, struct sdt_register *found)
{
	const char *start = parser->next;

	if ((parser->intel || take(parser, '%')) &&
	    find_register(take_word(parser), parser->word_size, found))
		return true;
	parser->next = start;
	return false;
}

static bool take_vector(struct parser *parser)
{
	const char *start = parser->next;
	struct bytes name =
		parser->intel || take(parser, '%') ? take_word(parser) : (struct bytes){0};

	if (name.length > 3 && memcmp(name.data, "xmm", 3) == 0 && isdigit(name.data[3])) {
		unsigned long number = strtoul((const char *)name.data + 3, NULL, 10);

		parser->operand->base.number = (uint8_t)number;
		if (number < VECTOR_COUNT)
			return true;
	}
	parser->next = start;
	return false;
}

static bool take_instruction_pointer(struct parser *parser)
{
	parser->from_ip = take_text(parser, parser->intel ? "rip" : "%rip") || parser->from_ip;
	return parser->from_ip;
}

static void take_segment(struct parser *parser)
{
	if (take_text(parser, parser->intel ? "fs:" : "%fs:"))
		parser->operand->segment = SDT_FS;
	else if (take_text(parser, parser->intel ? "gs:" : "%gs:"))
		parser->operand->segment = SDT_GS;
}

/* Addresses */

static bool take_symbol(struct parser *parser)
{
	struct sdt_operand *operand = parser->operand;

	if (operand->symbol.length)
		return false;
	operand->symbol = take_word(parser);
	if (take_text(parser, "@gotoff"))
		operand->symbol_use = SDT_FROM_GOT;
	else if (take_text(parser, parser->word_size == 4 ? "@ntpoff" : "@tpoff"))
		operand->symbol_use = SDT_FROM_THREAD_POINTER;
	else if (take_text(parser, "@dtpoff"))
		operand->symbol_use = SDT_FROM_TLS_BLOCK;
	return operand->symbol.length;
}

static bool set_index(struct parser *parser, struct sdt_register index, uint64_t scale)
{
	if (parser->operand->index.size || (scale != 1 && scale != 2 && scale != 4 && scale != 8))
		return false;
	parser->operand->index = index;
	parser->operand->scale = (uint8_t)scale;
	return true;
}

/* A number or a symbol; in Intel's syntax also "rax", "rax*4" or "4*rax". */
static bool take_term(struct parser *parser, bool negative)
{
	struct sdt_register found;
	uint64_t number;

	if (take_number(parser, &number)) {
		if (parser->intel && take(parser, '*'))
			return !negative && take_register(parser, &found) &&
			       set_index(parser, found, number);
		parser->operand->displacement += negative ? -number : number;
		return true;
	}
	if (negative)
		return false;
	if (parser->intel && !parser->from_ip && take_instruction_pointer(parser))
		return true;
	if (!parser->intel || !take_register(parser, &found))
		return take_symbol(parser);
	if (take(parser, '*'))
		return take_number(parser, &number) && set_index(parser, found, number);
	if (parser->operand->base.size)
		return set_index(parser, found, 1);
	parser->operand->base = found;
	return true;
}

static bool take_sum(struct parser *parser)
{
	do {
		if (!take_term(parser, take(parser, '-')))
			return false;
	} while (take(parser, '+') || peek(parser) == '-');
	return true;
}

/* "(%rip)", "(%rax)", "(,%rax,4)" or "(%rdx,%rax)", after its parenthesis. */
static bool take_att_registers(struct parser *parser)
{
	struct sdt_register index;
	uint64_t scale = 1;

	if (take_instruction_pointer(parser))
		return take(parser, ')');
	if (!take_register(parser, &parser->operand->base) && peek(parser) != ',')
		return false;
	if (take(parser, ',') && (!take_register(parser, &index) ||
				  (take(parser, ',') && !take_number(parser, &scale)) ||
				  !set_index(parser, index, scale)))
		return false;
	return take(parser, ')');
}

static enum sdt_place take_att_value(struct parser *parser)
{
	if (take(parser, '$'))
		return take_sum(parser) ? SDT_CONSTANT : SDT_UNKNOWN;
	take_segment(parser);
	if (peek(parser) != '(' && !take_sum(parser))
		return SDT_UNKNOWN;
	return !take(parser, '(') || take_att_registers(parser) ? SDT_MEMORY : SDT_UNKNOWN;
}

static enum sdt_place take_intel_value(struct parser *parser)
{
	bool in_memory = take_text(parser, "byte ptr") || take_text(parser, "word ptr") ||
			 take_text(parser, "dword ptr") || take_text(parser, "qword ptr");

	take_segment(parser);
	if (peek(parser) != '[' && !take_sum(parser))
		return SDT_UNKNOWN;
	if (take(parser, '['))
		return take_sum(parser) && take(parser, ']') ? SDT_MEMORY : SDT_UNKNOWN;
	if (parser->operand->base.size || parser->operand->index.size)
		return SDT_UNKNOWN;
	return in_memory || parser->operand->symbol.length ? SDT_MEMORY : SDT_CONSTANT;
}

/* Operands */

static enum sdt_place take_operand(struct parser *parser)
{
	struct sdt_operand *operand = parser->operand;
	enum sdt_place place;

	if (!operand_take_size(&parser->next, parser->word_size, operand))
		return SDT_UNKNOWN;
	if (take_register(parser, &operand->base))
		/* Of a pair of registers, only one is named. */
		place = operand->size > parser->word_size ? SDT_UNKNOWN : SDT_REGISTER;
	else if (take_vector(parser))
		place = SDT_VECTOR;
	else
		place = parser->intel ? take_intel_value(parser) : take_att_value(parser);

	/* Only a symbol says where the code was that %rip would have been in. */
	return peek(parser) || (parser->from_ip && !operand->symbol.length) ? SDT_UNKNOWN : place;
}

size_t x86_parse_operands(const char *text, unsigned word_size, struct sdt_operand *operands,
			  size_t limit)
{
	bool intel = !strpbrk(text, "%$");
	size_t count = 0;

	for (; *(text += strspn(text, " ")); count++) {
		struct sdt_operand operand = {0};
		struct parser parser = {text, operand_end(text), word_size, intel, false, &operand};

		operand.place = take_operand(&parser);
		if (count < limit)
			operands[count] = operand.place ? operand : (struct sdt_operand){0};
		text = parser.end;
	}
	return count;
}
