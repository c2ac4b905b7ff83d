/* The trace as JSON Lines: see doc/json.md. */
#ifndef UTRACE_REPORT_TRACE_JSON_LINES_H
#define UTRACE_REPORT_TRACE_JSON_LINES_H

#include "report/format.h"
#include "report/output.h"

struct sink *json_lines_new(const struct trace_format *format, struct output *output);

#endif
