/* The value of --usdt: a glob, and perhaps the types of the arguments, as in "python:*(str,int)".
 */
#pragma once

#include "event/activity.h"

enum marker_type {
	MARKER_AS_NOTED,
	MARKER_AS_INT,
	MARKER_AS_UINT,
	MARKER_AS_HEX,
	MARKER_AS_POINTER,
	MARKER_AS_STRING,
	MARKER_AS_FLOAT,
};

struct marker_pattern {
	char *glob;
	size_t type_count;
	enum marker_type types[MARKER_MAX_ARGS];
};

/* Ends the program on a mistake. */
struct marker_pattern marker_pattern_parse(const char *text);
bool marker_pattern_matches(const struct marker_pattern *pattern, const char *name);
