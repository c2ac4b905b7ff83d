#include "filter/marker_pattern.h"

#include "base/diagnostics.h"
#include "base/memory.h"

#include <fnmatch.h>

static const struct {
	const char *name;
	enum marker_type type;
} type_names[] = {
	{"_", MARKER_AS_NOTED},     {"int", MARKER_AS_INT},     {"uint", MARKER_AS_UINT},
	{"hex", MARKER_AS_HEX},     {"ptr", MARKER_AS_POINTER}, {"str", MARKER_AS_STRING},
	{"float", MARKER_AS_FLOAT},
};

static enum marker_type type_by_name(const char *name, const char *text)
{
	for (size_t i = 0; i < ARRAY_LENGTH(type_names); i++) {
		if (strcmp(type_names[i].name, name) == 0)
			return type_names[i].type;
	}
	die("invalid type '%s' in --usdt '%s': use int, uint, hex, ptr, str, float or _", name,
	    text);
}

static char *trim(char *text)
{
	text += strspn(text, " ");
	for (size_t length = strlen(text); length && text[length - 1] == ' ';)
		text[--length] = '\0';
	return text;
}

static void parse_types(struct marker_pattern *pattern, char *list, const char *text)
{
	if (!*trim(list))
		return;
	for (char *name; (name = strsep(&list, ","));) {
		if (pattern->type_count == MARKER_MAX_ARGS)
			die("invalid --usdt '%s': a marker has at most %d arguments", text,
			    MARKER_MAX_ARGS);
		pattern->types[pattern->type_count++] = type_by_name(trim(name), text);
	}
}

struct marker_pattern marker_pattern_parse(const char *text)
{
	size_t glob_length = strcspn(text, "()");
	const char *rest = text + glob_length;
	struct marker_pattern pattern = {.glob = xstrndup(text, glob_length)};

	if (!glob_length || (*rest && (*rest != '(' || strcmp(strchrnul(rest, ')'), ")") != 0)))
		die("invalid --usdt '%s': use PROVIDER:NAME or PROVIDER:NAME(TYPE,...)", text);
	if (*rest) {
		AUTO_FREE char *list = xstrndup(rest + 1, strlen(rest) - 2);

		parse_types(&pattern, list, text);
	}
	return pattern;
}

bool marker_pattern_matches(const struct marker_pattern *pattern, const char *name)
{
	return fnmatch(pattern->glob, name, 0) == 0;
}
