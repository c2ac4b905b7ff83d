#ifndef UTRACE_CLI_QUESTIONS_H
#define UTRACE_CLI_QUESTIONS_H

#include <stdbool.h>
#include <stddef.h>

struct question_settings {
	size_t slowest; /* How many calls to list; 0 for no list. */
	bool grouping_given;
};

#endif
