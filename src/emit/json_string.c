/*
 * A byte that is not part of valid UTF-8 becomes the private-use character U+F700 + byte. Lone
 * surrogates, Python's way, would not survive jq.
 */
#include "emit/json.h"

#include <stdbool.h>

#define RAW_BYTE_BASE 0xf700
#define RAW_BYTE_FIRST (RAW_BYTE_BASE + 0x80)
#define RAW_BYTE_LAST (RAW_BYTE_BASE + 0xff)

/* The length of the multibyte character at TEXT, or 0 if its bytes cannot stand as they are. */
static size_t character_length(const uint8_t *text, size_t available)
{
	static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
	size_t length = text[0] >= 0xf8 ? 0 : text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;

	if (text[0] < 0xc0 || !length || length > available)
		return 0;

	uint32_t code = text[0] & (0x7fU >> length);
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}

	bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
	bool looks_raw = code >= RAW_BYTE_FIRST && code <= RAW_BYTE_LAST;
	return code < least[length] || code > 0x10ffff || is_surrogate || looks_raw ? 0 : length;
}

/* The C1 controls, which a terminal obeys, and the two characters that also end a line. */
static uint32_t control_at(const uint8_t *text, size_t length)
{
	if (length == 2 && text[0] == 0xc2 && text[1] < 0xa0)
		return text[1];
	if (length == 3 && text[0] == 0xe2 && text[1] == 0x80 && (text[2] & 0xfe) == 0xa8)
		return 0x2000 | (text[2] & 0x3f);
	return 0;
}

static void add_character(struct buffer *output, const uint8_t *text, size_t length)
{
	uint32_t control = control_at(text, length);

	if (control)
		buffer_printf(output, "\\u%04x", control);
	else
		buffer_add(output, text, length);
}

static void add_escape(struct buffer *output, uint8_t byte)
{
	buffer_add_char(output, '\\');
	if (byte == '"' || byte == '\\') {
		buffer_add_char(output, (char)byte);
	} else if (byte == '\n' || byte == '\t' || byte == '\r') {
		buffer_add_char(output, byte == '\n' ? 'n' : byte == '\t' ? 't' : 'r');
	} else {
		buffer_add_char(output, 'u');
		buffer_add_digits(output, byte < 0x80 ? byte : RAW_BYTE_BASE + byte, 16, 4, '0');
	}
}

void json_add_characters(struct buffer *output, struct bytes text)
{
	for (size_t i = 0; i < text.length;) {
		uint8_t byte = text.data[i];
		size_t length = byte >= 0x80 ? character_length(text.data + i, text.length - i) : 0;

		if (length)
			add_character(output, text.data + i, length);
		else if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\')
			buffer_add_char(output, (char)byte);
		else
			add_escape(output, byte);
		i += length ? length : 1;
	}
}

void json_add_string(struct buffer *output, struct bytes text)
{
	buffer_add_char(output, '"');
	json_add_characters(output, text);
	buffer_add_char(output, '"');
}
