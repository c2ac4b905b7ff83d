/*
 * A call that a report may quote, as the trace or --json would show it. Its inputs may be gone by
 * its end, so they are decoded on entry. All else is spelled out only if it is quoted.
 */
#pragma once

#include "report/line_prefix.h"
#include "report/stacks.h"

struct quoting {
	const struct trace_format *format;
	bool as_json;
	struct line_prefix prefix;
	struct stack_lines stack_lines;
};

/* One for each thread, all zero at first. */
struct quotation {
	struct decoder *decoder;
	struct decode_options options;
	struct event entry; /* Its pointers are void. */
	struct thread_identity identity;
	struct buffer text;
	struct kept_stack stack;
	bool arguments_complete, is_finished;
};

struct quoting quoting_new(const struct trace_format *format, bool as_json);

void quotation_begin(struct quotation *quotation, const struct quoting *quoting,
		     const struct event *entry);
/* Whole lines, or the members that follow the type. May be left out, or called again. */
struct bytes quotation_finish(struct quotation *quotation, struct quoting *quoting,
			      const struct event *exit);
void quotation_release(struct quotation *quotation);
