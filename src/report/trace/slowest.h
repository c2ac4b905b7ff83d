/* --slowest: the calls that took longest, as the trace would show them. */
#ifndef UTRACE_REPORT_TRACE_SLOWEST_H
#define UTRACE_REPORT_TRACE_SLOWEST_H

#include "report/format.h"
#include "report/output.h"

struct sink *slowest_new(const struct trace_format *format, size_t limit, bool as_json,
			 struct output *output);

#endif
