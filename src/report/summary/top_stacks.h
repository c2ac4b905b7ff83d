/* What -k adds to the summary: the call stacks that cost most. */
#ifndef UTRACE_REPORT_SUMMARY_TOP_STACKS_H
#define UTRACE_REPORT_SUMMARY_TOP_STACKS_H

#include "event/stack.h"
#include "report/summary/summary.h"

struct sink *top_stacks_new(const struct summary_options *options, enum stack_detail detail,
			    struct output *output);

#endif
