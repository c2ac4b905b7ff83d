/* The end of a call's line. */
#pragma once

#include "emit/color.h"
#include "report/format.h"

/* From the closing parenthesis to the end of the line. DECODER writes to LINE. */
void text_add_result(struct buffer *line, const struct trace_format *format,
		     const struct palette *palette, struct decoder *decoder,
		     const struct event *event);
