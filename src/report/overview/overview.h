/* The reports that say what a run has done to files, descriptors and addresses. */
#pragma once

#include "event/sink.h"
#include "event/stack.h"
#include "report/output.h"

struct overview_options {
	bool as_json;
	bool is_full;          /* Nothing is cut to fit a screen. */
	uint32_t string_limit; /* Of each argument of a command, and each write to stderr. */
	enum stack_detail stack_detail;
};

struct sink *overview_new(const struct overview_options *options, struct output *output);
struct sink *leaks_new(const struct overview_options *options, struct output *output);
