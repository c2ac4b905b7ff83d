#include "emit/color.h"

#include "base/memory.h"

#include <strings.h>

#define BLANKS " \t\n\v\f\r"

/* In the order of the marks. */
static const struct {
	const char *key, *code;
} colors[COLOR_COUNT] = {
	{"syscall", "33"}, {"argname", "39"}, {"argval", "35"}, {"call", "33"},  {"const", "34"},
	{"comment", "36"}, {"punct", "0"},    {"retval", "32"}, {"error", "31"}, {NULL, "0"},
};

static void set_color(struct palette *palette, size_t color, const char *code)
{
	struct buffer escape = {0};

	buffer_printf(&escape, "\033[%sm", code);
	free(palette->escapes[color]);
	palette->escapes[color] = (char *)buffer_string(&escape);
}

static char *trim(char *text)
{
	text += strspn(text, BLANKS);
	for (char *end = strchr(text, '\0'); end > text && strchr(BLANKS, end[-1]);)
		*--end = '\0';
	return text;
}

struct palette *palette_new(const char *changes)
{
	struct palette *palette = xcalloc(1, sizeof *palette);
	AUTO_FREE char *list = xstrdup(changes ? changes : "");

	for (size_t i = 0; i < COLOR_COUNT; i++)
		set_color(palette, i, colors[i].code);
	for (char *rest = list, *code; (code = strtok_r(rest, ":", &rest));) {
		const char *key = trim(strsep(&code, "="));

		if (!code || !*(code = trim(code)) || code[strspn(code, "0123456789;")])
			continue;
		for (size_t i = 0; colors[i].key; i++) {
			if (strcasecmp(key, colors[i].key) == 0)
				set_color(palette, i, code);
		}
	}
	return palette;
}

size_t visible_length(struct bytes line, const struct palette *palette)
{
	size_t length = line.length;
	bool in_escape = false;

	for (size_t i = 0; palette && i < line.length; i++) {
		in_escape |= line.data[i] == '\033';
		length -= in_escape;
		in_escape &= line.data[i] != 'm';
	}
	return length;
}
