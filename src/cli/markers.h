#ifndef UTRACE_CLI_MARKERS_H
#define UTRACE_CLI_MARKERS_H

#include <stddef.h>

/* The patterns themselves are among the tracer's options, and their globs in the selection. */
struct marker_settings {
	const char *listed; /* The file or pid of --usdt-list. */
	size_t pattern_capacity, glob_capacity;
};

#endif
