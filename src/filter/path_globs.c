#include "filter/path_globs.h"

#include "base/memory.h"
#include "base/paths.h"

#include <fnmatch.h>
#include <limits.h>

#define SPECIAL_CHARACTERS "*?[\\"
#define ANY_DEPTH "**"

struct path_glob {
	char **parts; /* A pattern for each component. */
	size_t count, capacity;
};

/* START is taken literally. */
static void add_glob(struct path_globs *globs, const char *start, const char *pattern)
{
	AUTO_BUFFER struct buffer whole = {0};
	struct path_glob glob = {0};

	for (; *start; start++) {
		buffer_add_text(&whole, strchr(SPECIAL_CHARACTERS, *start) ? "\\" : "");
		buffer_add_char(&whole, *start);
	}
	path_append(&whole, bytes_of(pattern));
	for (struct bytes rest = buffer_bytes(&whole), part; path_take_component(&rest, &part);) {
		glob.parts = array_grow(glob.parts, glob.count, &glob.capacity, sizeof(char *));
		glob.parts[glob.count++] = xstrndup((const char *)part.data, part.length);
	}
	globs->globs = array_grow(globs->globs, globs->count, &globs->capacity, sizeof glob);
	globs->globs[globs->count++] = glob;
}

char *path_resolve_here(UNUSED const struct path_context *context, const char *path)
{
	return realpath(path, NULL);
}

char *path_glob_resolve_start(const char *pattern, const struct path_context *context,
			      size_t *length)
{
	for (*length = strcspn(pattern, SPECIAL_CHARACTERS); *length; --*length) {
		if (pattern[*length] && pattern[*length] != '/')
			continue;

		AUTO_FREE char *start = xstrndup(pattern, *length);
		char *resolved = context->resolve(context, start);

		if (resolved)
			return resolved;
	}
	return NULL;
}

static bool matches_at_any_depth(const char *pattern)
{
	const char *slash = strchr(pattern, '/');

	if (strcmp(pattern, ".") == 0 || strcmp(pattern, "..") == 0)
		return false;
	return !slash || *pattern == '*';
}

void path_globs_add(struct path_globs *globs, const char *pattern,
		    const struct path_context *context)
{
	AUTO_BUFFER struct buffer anywhere = {0};
	size_t length;
	AUTO_FREE char *resolved = path_glob_resolve_start(pattern, context, &length);

	if (*pattern == '/') {
		add_glob(globs, "", pattern);
	} else if (*context->directory && !matches_at_any_depth(pattern)) {
		add_glob(globs, context->directory, pattern);
	} else {
		buffer_printf(&anywhere, ANY_DEPTH "/%s", pattern);
		add_glob(globs, "", buffer_string(&anywhere));
	}
	/* A descriptor's path has no links in it. */
	if (resolved && (strlen(resolved) != length || strncmp(resolved, pattern, length) != 0))
		add_glob(globs, resolved, pattern + length);
}

void path_globs_release(struct path_globs *globs)
{
	for (size_t i = 0; i < globs->count; i++) {
		for (size_t part = 0; part < globs->globs[i].count; part++)
			free(globs->globs[i].parts[part]);
		free(globs->globs[i].parts);
	}
	free(globs->globs);
}

static bool part_matches(const char *part, struct bytes component)
{
	char name[PATH_MAX];

	if (component.length >= sizeof name)
		return false;
	memcpy(name, component.data, component.length);
	name[component.length] = '\0';
	return fnmatch(part, name, 0) == 0;
}

/* Only the latest "**" is ever retried, so no path takes long. */
static bool glob_matches(const struct path_glob *glob, struct bytes rest)
{
	struct bytes component, retry_rest = rest;
	size_t retry_index = 0;

	for (size_t index = 0; index < glob->count;) {
		if (strcmp(glob->parts[index], ANY_DEPTH) == 0) {
			retry_index = ++index;
			retry_rest = rest;
		} else if (path_take_component(&rest, &component) &&
			   part_matches(glob->parts[index], component)) {
			index++;
		} else if (retry_index && path_take_component(&retry_rest, &component)) {
			index = retry_index;
			rest = retry_rest;
		} else {
			return false;
		}
	}
	return true;
}

bool path_globs_match(const struct path_globs *globs, struct bytes path)
{
	bool is_absolute = path.length && *path.data == '/';

	for (size_t i = 0; i < globs->count; i++) {
		const struct path_glob *glob = &globs->globs[i];
		bool is_anchored = !glob->count || strcmp(glob->parts[0], ANY_DEPTH) != 0;

		if ((is_absolute || !is_anchored) && glob_matches(glob, path))
			return true;
	}
	return false;
}
