#include "report/color.h"

#include "base/memory.h"

#include <ctype.h>

enum color {
	COLOR_SYSCALL,
	COLOR_NAME,
	COLOR_VALUE,
	COLOR_MACRO,
	COLOR_CONSTANT,
	COLOR_COMMENT,
	COLOR_PUNCTUATION,
	COLOR_RESULT,
	COLOR_ERROR,
	COLOR_COUNT,
	COLOR_NONE,
};

struct palette {
	char codes[COLOR_COUNT][32];
};

struct palette *palette_new(const char *changes)
{
	static const char *const keys[COLOR_COUNT] = {"syscall", "argname", "argval",
						      "call",    "const",   "comment",
						      "punct",   "retval",  "error"};
	struct palette *palette = xcalloc(1, sizeof *palette);
	AUTO_FREE char *list = xstrdup(changes ? changes : "");

	*palette = (struct palette){{"33", "39", "35", "33", "34", "36", "0", "32", "31"}};
	for (char *rest = list, *code; (code = strtok_r(rest, ":", &rest));) {
		const char *key = strsep(&code, "=");

		if (!code || !*code || code[strspn(code, "0123456789;")] ||
		    strlen(code) >= sizeof *palette->codes)
			continue;
		for (size_t i = 0; i < COLOR_COUNT; i++) {
			if (strcasecmp(key, keys[i]) == 0)
				memcpy(palette->codes[i], code, strlen(code) + 1);
		}
	}
	return palette;
}

enum part {
	PART_PREFIX,
	PART_ARGUMENTS,
	PART_RESULT,
};

struct scanner {
	const char *next;
	const char *end;
	enum part part;
};

static bool looking_at(const struct scanner *scanner, const char *text)
{
	return (size_t)(scanner->end - scanner->next) >= strlen(text) &&
	       memcmp(scanner->next, text, strlen(text)) == 0;
}

static void skip_past(struct scanner *scanner, const char *closing)
{
	while (scanner->next < scanner->end && *scanner->next != '\n' &&
	       !looking_at(scanner, closing))
		scanner->next += *scanner->next == '\\' && scanner->next + 1 < scanner->end ? 2 : 1;
	if (looking_at(scanner, closing))
		scanner->next += strlen(closing);
}

static bool is_word_character(char character)
{
	return isalnum((unsigned char)character) || character == '_' || character == '?';
}

static enum color scan_word(struct scanner *scanner)
{
	char first = *scanner->next++;

	while (scanner->next < scanner->end && is_word_character(*scanner->next))
		scanner->next++;
	if (scanner->part == PART_PREFIX) {
		if (!looking_at(scanner, "(") || isdigit((unsigned char)first))
			return COLOR_NONE;
		scanner->part = PART_ARGUMENTS;
		return COLOR_SYSCALL;
	}
	if (looking_at(scanner, "=") && !looking_at(scanner, "=>"))
		return COLOR_NAME;
	if (looking_at(scanner, "("))
		return COLOR_MACRO;
	if (scanner->part == PART_RESULT && first == 'E' && looking_at(scanner, " (")) {
		skip_past(scanner, ")");
		return COLOR_ERROR;
	}
	if (isupper((unsigned char)first))
		return COLOR_CONSTANT;
	return scanner->part == PART_RESULT ? COLOR_RESULT : COLOR_VALUE;
}

static enum color scan_token(struct scanner *scanner)
{
	char first = *scanner->next;

	if (looking_at(scanner, "<... ") || looking_at(scanner, "--- ")) {
		skip_past(scanner, first == '<' ? ">" : " ");
		scanner->part = PART_ARGUMENTS;
		return COLOR_NONE;
	}
	if (looking_at(scanner, " <unfinished") || looking_at(scanner, " <detached") ||
	    looking_at(scanner, " <pid ")) {
		skip_past(scanner, ">");
		return COLOR_NONE;
	}
	if (is_word_character(first) || (first == '-' && scanner->next + 1 < scanner->end &&
					 isdigit((unsigned char)scanner->next[1])))
		return scan_word(scanner);
	if (looking_at(scanner, "/*")) {
		skip_past(scanner, "*/");
		return COLOR_COMMENT;
	}
	if (scanner->part == PART_ARGUMENTS && looking_at(scanner, " = "))
		scanner->part = PART_RESULT;
	scanner->next++;
	if (first == '"' ||
	    (first == '<' && !looking_at(scanner, "<") && scanner->next[-2] != '<')) {
		skip_past(scanner, first == '"' ? "\"" : ">");
		return scanner->part == PART_PREFIX ? COLOR_NONE : COLOR_VALUE;
	}
	return scanner->part == PART_PREFIX || isspace((unsigned char)first) ? COLOR_NONE
									     : COLOR_PUNCTUATION;
}

void color_add(const struct palette *palette, struct buffer *output, struct bytes line, size_t from)
{
	const char *text = (const char *)line.data;
	struct scanner scanner = {text, text + line.length, PART_PREFIX};

	while (scanner.next < scanner.end) {
		const char *start = scanner.next > text + from ? scanner.next : text + from;
		enum color color = scan_token(&scanner);
		bool is_plain = color == COLOR_NONE || strcmp(palette->codes[color], "0") == 0;

		if (scanner.next <= start)
			continue;
		if (!is_plain)
			buffer_printf(output, "\033[%sm", palette->codes[color]);
		buffer_add(output, start, (size_t)(scanner.next - start));
		buffer_add_text(output, is_plain ? "" : "\033[0m");
	}
}
