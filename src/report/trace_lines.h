/* The trace as strace prints it. */
#ifndef UTRACE_REPORT_TRACE_LINES_H
#define UTRACE_REPORT_TRACE_LINES_H

#include "report/format.h"
#include "report/output.h"

struct sink *trace_lines_new(const struct trace_format *format, struct output *output);

/* From the closing parenthesis to the end of the line. DECODER writes to LINE. */
void text_add_result(struct buffer *line, const struct trace_format *format,
		     struct decoder *decoder, const struct event *event);

#endif
