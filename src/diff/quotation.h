/* One thread's call, kept ready to be shown as the trace or --json would show it. */
#ifndef UTRACE_DIFF_QUOTATION_H
#define UTRACE_DIFF_QUOTATION_H

#include "report/line_prefix.h"
#include "report/stack_lines.h"

struct quoting {
	const struct trace_format *format;
	bool as_json;
	struct line_prefix prefix;
	struct stack_lines stack_lines;
};

struct quotation {
	struct decoder *decoder;
	struct decode_options options;
	struct thread_identity identity;
	struct buffer text, stack;
	bool is_finished;
};

void quotation_init(struct quotation *quotation, const struct quoting *quoting);
void quotation_release(struct quotation *quotation);

void quotation_begin(struct quotation *quotation, struct quoting *quoting,
		     const struct event *entry);
/* Whole lines, or one JSON object. May be left out, or called again. */
struct bytes quotation_finish(struct quotation *quotation, const struct quoting *quoting,
			      const struct event *exit);

#endif
