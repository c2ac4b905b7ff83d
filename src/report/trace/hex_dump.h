/* The dumps of -e read= and -e write=. */
#ifndef UTRACE_REPORT_TRACE_HEX_DUMP_H
#define UTRACE_REPORT_TRACE_HEX_DUMP_H

#include "report/format.h"
#include "report/output.h"

/* For a call that has returned, and whose result DECODER has decoded. */
void hex_dump_transfer(const struct trace_format *format, struct decoder *decoder,
		       const struct event *exit, struct output *output);

#endif
