/* The patterns of --path-glob, which doc/questions.md describes. */
#ifndef UTRACE_FILTER_PATH_GLOBS_H
#define UTRACE_FILTER_PATH_GLOBS_H

#include "base/buffer.h"

/* All zero is none. */
struct path_globs {
	struct path_glob *globs;
	size_t count, capacity;
};

/* PATTERN is not empty. */
void path_globs_add(struct path_globs *globs, const char *pattern);
void path_globs_release(struct path_globs *globs);

/* Whether a pattern matches PATH, or a directory that it is in. */
bool path_globs_match(const struct path_globs *globs, struct bytes path);

#endif
