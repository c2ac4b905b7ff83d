#include "report/diff/names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>

#define DIGITS "0123456789"
/* As many as mkstemp has. */
#define RANDOM_CHARACTERS 6
/* As many as begin a UUID. */
#define RANDOM_HEX_DIGITS 8
#define LONGEST_EXTENSION 5

static bool is_under(const char *name, const char *folder)
{
	return strncmp(name, folder, strlen(folder)) == 0;
}

void name_drop_numbers(struct buffer *text, size_t start)
{
	const char *name = buffer_string(text) + start;
	size_t kept = start;

	if (!is_under(name, "/proc/") && !is_under(name, "/dev/fd/") &&
	    !is_under(name, "/dev/pts/") && (*name == '/' || !strstr(name, ":[")))
		return;
	for (char previous = '\0'; *name; previous = text->data[kept++]) {
		size_t digits = previous == '/' || previous == '[' ? strspn(name, DIGITS) : 0;

		text->data[kept] = (char)(digits ? 'N' : *name);
		name += digits ? digits : 1;
	}
	text->length = kept;
}

bool name_is_plain_file(const char *name)
{
	return *name == '/' && !is_under(name, "/proc/") && !is_under(name, "/sys/") &&
	       (!is_under(name, "/dev/") || strcmp(name, "/dev/null") == 0 ||
		strcmp(name, "/dev/zero") == 0);
}

static bool has_long_number(const char *name)
{
	for (; *name; name++) {
		size_t length = strspn(name, DIGITS "abcdef");

		if (length >= RANDOM_HEX_DIGITS && strcspn(name, DIGITS) < length)
			return true;
	}
	return false;
}

void name_note_creation(struct ledger *ledger, enum side side, const char *path,
			struct creation creation)
{
	const char *slash = strrchr(path, '/');
	const char *name = slash ? slash + 1 : path;
	bool says_so = strcasestr(name, "tmp") || strcasestr(name, "temp");

	if (has_long_number(name) || (creation.is_exclusive && strlen(name) >= RANDOM_CHARACTERS &&
				      (creation.is_private || says_so)))
		ledger_note(ledger, &ledger->runs[side].temporary_names,
			    hash_of(0, bytes_of(name)));
}

/* For the files of mktemp, Python and gcc, whose making may not be seen. */
static bool has_known_template(struct bytes folder, const char *component)
{
	static const char *const templates[][2] = {
		{"/tmp/", "tmp.??????????"},
		{"/tmp/", "tmp????????"},
		{"/tmp/", "cc??????.*"},
		{"/dev/shm/", "sem.mp-????????"},
	};

	for (size_t i = 0; i < ARRAY_LENGTH(templates); i++) {
		if (fnmatch(templates[i][1], component, 0) == 0 &&
		    bytes_remove_suffix(&folder, templates[i][0]))
			return true;
	}
	return false;
}

/* Also with a suffix, which programs add to a name that they know to be free. */
static bool is_temporary(const struct run_facts *run, struct bytes component)
{
	while (!map_get(&run->temporary_names, hash_of(0, component))) {
		const uint8_t *dot = memrchr(component.data, '.', component.length);

		if (!dot)
			return false;
		component.length = (size_t)(dot - component.data);
	}
	return true;
}

static void add_without_pids(const struct run_facts *run, const char *text, struct buffer *pattern)
{
	while (*text) {
		size_t digits = strspn(text, DIGITS);

		if (digits && map_get(&run->pids, strtoull(text, NULL, 10)))
			buffer_add_char(pattern, '*');
		else
			buffer_add(pattern, text, digits ? digits : 1);
		text += digits ? digits : 1;
	}
}

/* Unless it may be random itself, as in "conf.Xa3bQz". */
static const char *extension_of(const char *component)
{
	const char *dot = strrchr(component, '.');

	return dot && strlen(dot) <= LONGEST_EXTENSION && isalpha((uint8_t)dot[1]) ? dot : "";
}

bool name_pattern(const struct run_facts *run, const char *name, struct buffer *pattern)
{
	AUTO_BUFFER struct buffer component = {0};

	pattern->length = 0;
	for (const char *rest = name; *rest;) {
		struct bytes folder = {(const uint8_t *)name, (size_t)(rest - name)};

		component.length = 0;
		buffer_add(&component, rest, strcspn(rest, "/"));
		rest += component.length;

		const char *text = buffer_string(&component);
		if (is_temporary(run, buffer_bytes(&component)) || has_known_template(folder, text))
			buffer_printf(pattern, "*%s", extension_of(text));
		else
			add_without_pids(run, text, pattern);
		if (*rest)
			buffer_add_char(pattern, *rest++);
	}
	return strcmp(buffer_string(pattern), name) != 0;
}
