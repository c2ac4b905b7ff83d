/* The trace as strace prints it. */
#ifndef UTRACE_REPORT_TRACE_TEXT_LINES_H
#define UTRACE_REPORT_TRACE_TEXT_LINES_H

#include "report/format.h"
#include "report/output.h"

struct sink *trace_lines_new(const struct trace_format *format, struct output *output);

#endif
