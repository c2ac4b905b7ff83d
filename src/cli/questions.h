#ifndef UTRACE_CLI_QUESTIONS_H
#define UTRACE_CLI_QUESTIONS_H

#include <stdbool.h>
#include <stddef.h>

struct question_settings {
	const char **globs; /* As given to --path-glob. */
	size_t glob_count, glob_capacity;
	size_t slowest; /* How many calls to list; 0 for no list. */
	bool grouping_given;
};

#endif
