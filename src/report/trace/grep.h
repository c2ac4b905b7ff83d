/*
 * --grep and --context.
 *
 * The trace's sinks write whole calls into outputs that are never written. After each event, this
 * sink matches the plain text, and passes on, keeps or drops what is to be shown.
 */
#pragma once

#include "filter/dispatcher.h"
#include "report/format.h"
#include "report/output.h"

#include <regex.h>

#define CONTEXT_LIMIT 100000

struct grep_options {
	regex_t *patterns; /* Any may match. */
	size_t count, capacity;
	bool has_anchor;
	size_t before, after;
};

/* Adds all those sinks. Without SHOWS_TRACE, the search only selects for the sinks that follow. */
void grep_add(struct dispatcher *sinks, const struct grep_options *options,
	      const struct trace_format *format, bool shows_trace, bool as_json,
	      struct output *output);
