/* The patterns of --path-glob, which doc/questions.md describes. */
#pragma once

#include "base/buffer.h"

/* All zero is none. */
struct path_globs {
	struct path_glob *globs;
	size_t count, capacity;
};

/* The file system that patterns refer to: this machine's, or that of a recorded run. */
struct path_context {
	const char *directory; /* Empty if it is not known. */
	/* As realpath does. NULL if PATH is not known to exist. */
	char *(*resolve)(const struct path_context *context, const char *path);
};

char *path_resolve_here(const struct path_context *context, const char *path);

/* Where the first LENGTH bytes of PATTERN lead: as many as name a known file. NULL if none do. */
char *path_glob_resolve_start(const char *pattern, const struct path_context *context,
			      size_t *length);

/* PATTERN is not empty. */
void path_globs_add(struct path_globs *globs, const char *pattern,
		    const struct path_context *context);
void path_globs_release(struct path_globs *globs);

/* Whether a pattern matches PATH, or a directory that it is in. */
bool path_globs_match(const struct path_globs *globs, struct bytes path);
