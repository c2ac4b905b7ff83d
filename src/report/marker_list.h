/* What --usdt-list prints. */
#pragma once

#include "filter/marker_pattern.h"
#include "report/output.h"

struct marker_list_options {
	const struct marker_pattern *patterns; /* Without any, all markers are listed. */
	size_t pattern_count;
	bool as_json;
};

/* TARGET is a file, or else a pid. False if something was wrong, which has been said. */
bool marker_list_print(const char *target, const struct marker_list_options *options,
		       struct output *output);
