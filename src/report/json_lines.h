/* The trace as JSON Lines: see doc/json.md. */
#ifndef UTRACE_REPORT_JSON_LINES_H
#define UTRACE_REPORT_JSON_LINES_H

#include "report/format.h"
#include "report/output.h"

struct sink *json_lines_new(const struct trace_format *format, struct output *output);

/* A call's members before its arguments, and from its exit on. DECODER writes to OBJECT. */
void json_add_call_identity(struct buffer *object, const struct trace_format *format,
			    const struct event *event);
void json_add_call_outcome(struct buffer *object, const struct trace_format *format,
			   struct decoder *decoder, const struct event *event);

#endif
