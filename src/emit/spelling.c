#include "emit/spelling.h"
#include "base/clock.h"
#include <ctype.h>

/* \377 and \xff */
#define LONGEST_ESCAPE 4

void spell_number(struct buffer *output, uint64_t value, enum number_style style, unsigned digits)
{
	switch (style) {
	case NUMBER_SIGNED:
		if ((int64_t)value < 0) {
			buffer_add_char(output, '-');
			value = 0 - value;
		}
		/* fall through */
	case NUMBER_UNSIGNED:
		buffer_add_digits(output, value, 10, digits, '0');
		break;
	case NUMBER_HEX:
		if (value || digits)
			buffer_add(output, "0x", 2);
		/* fall through */
	case NUMBER_HEX_DIGITS:
		buffer_add_digits(output, value, 16, digits, '0');
		break;
	case NUMBER_OCTAL:
		buffer_add_char(output, '0');
		buffer_add_digits(output, value, 8, digits ? digits - 1 : 2, '0');
		break;
	}
}

static bool is_printable(uint8_t byte)
{
	return byte >= ' ' && byte <= '~';
}

static bool has_letter_escape(uint8_t byte)
{
	return byte >= '\t' && byte <= '\r';
}

static bool is_binary(struct bytes text)
{
	for (size_t i = 0; i < text.length; i++)
		if (!is_printable(text.data[i]) && !has_letter_escape(text.data[i]))
			return true;
	return false;
}

bool is_spelled_in_hex(struct bytes text, enum string_style style)
{
	return style == STRINGS_HEX || (style == STRINGS_HEX_IF_BINARY && is_binary(text));
}

static char *put_hex_escape(char *end, uint8_t byte)
{
	*end++ = '\\';
	*end++ = 'x';
	*end++ = "0123456789abcdef"[byte >> 4];
	*end++ = "0123456789abcdef"[byte & 15];
	return end;
}

/* As short as it can be without swallowing the NEXT byte. */
static char *put_octal_escape(char *end, uint8_t byte, uint8_t next)
{
	bool full = next >= '0' && next <= '7';

	*end++ = '\\';
	if (full || byte >= 0100)
		*end++ = (char)('0' + (byte >> 6));
	if (full || byte >= 010)
		*end++ = (char)('0' + (byte >> 3 & 7));
	*end++ = (char)('0' + (byte & 7));
	return end;
}

void spell_string(struct buffer *output, struct bytes text, enum string_style style, bool in_angles)
{
	bool all_hex = is_spelled_in_hex(text, style);
	char *start = buffer_reserve(output, LONGEST_ESCAPE * text.length);
	char *end = start;

	for (size_t i = 0; i < text.length; i++) {
		uint8_t byte = text.data[i];
		bool is_plain = is_printable(byte) && !(in_angles && (byte == '<' || byte == '>'));
		bool is_numeric = !is_plain && !has_letter_escape(byte);

		if (all_hex || (is_numeric && style == STRINGS_HEX_ESCAPES)) {
			end = put_hex_escape(end, byte);
		} else if (is_plain) {
			if (byte == '"' || byte == '\\')
				*end++ = '\\';
			*end++ = (char)byte;
		} else if (has_letter_escape(byte)) {
			*end++ = '\\';
			*end++ = "tnvfr"[byte - '\t'];
		} else {
			end = put_octal_escape(end, byte,
					       i + 1 < text.length ? text.data[i + 1] : 0);
		}
	}
	output->length += (size_t)(end - start);
}

static bool is_in_word(uint8_t byte)
{
	return byte < 0x7f && (isalnum(byte) || strchr("_-.:$", byte));
}

static void add_escaped(struct buffer *line, const char *name, bool (*is_plain)(uint8_t))
{
	for (const uint8_t *byte = (const uint8_t *)name; *byte; byte++) {
		if (is_plain(*byte)) {
			buffer_add_char(line, (char)*byte);
		} else {
			buffer_add_char(line, '\\');
			buffer_add_digits(line, *byte, 8, 3, '0');
		}
	}
}

void spell_name(struct buffer *line, const char *name)
{
	add_escaped(line, name, is_printable);
}

void spell_sentence(struct buffer *line, const char *text)
{
	static const char *const spelled[][2] = {
		{"\r", "\\r"}, {"\t", "\\t"}, {"\u2018", "'"}, {"\u2019", "'"}};

	while (*text) {
		size_t i = 0;

		while (i < ARRAY_LENGTH(spelled) &&
		       strncmp(text, spelled[i][0], strlen(spelled[i][0])) != 0)
			i++;
		if (i < ARRAY_LENGTH(spelled)) {
			buffer_add_text(line, spelled[i][1]);
			text += strlen(spelled[i][0]);
		} else {
			spell_name(line, (const char[]){*text++, '\0'});
		}
	}
}

void spell_word(struct buffer *line, const char *name)
{
	add_escaped(line, name, is_in_word);
}

void spell_fraction(struct buffer *line, uint64_t ns, unsigned digits)
{
	uint64_t fraction = ns % NS_PER_SECOND;

	if (!digits)
		return;
	for (unsigned dropped = digits; dropped < 9; dropped++)
		fraction /= 10;
	buffer_add_char(line, '.');
	buffer_add_digits(line, fraction, 10, digits, '0');
}

void spell_seconds(struct buffer *line, uint64_t ns, unsigned width, unsigned digits)
{
	buffer_add_digits(line, ns / NS_PER_SECOND, 10, width, ' ');
	spell_fraction(line, ns, digits);
}
