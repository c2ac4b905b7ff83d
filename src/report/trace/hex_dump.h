/* The dumps of -e read= and -e write=. */
#pragma once

#include "report/format.h"
#include "report/output.h"

/* For a call that has returned, and whose result DECODER has decoded. */
void hex_dump_transfer(const struct trace_format *format, struct decoder *decoder,
		       const struct event *exit, struct output *output);
