/* The tables that -c prints of page faults, by mapping and by function, and of CPU samples. */
#ifndef UTRACE_REPORT_ACTIVITY_COUNTS_H
#define UTRACE_REPORT_ACTIVITY_COUNTS_H

#include "report/format.h"
#include "report/summary.h"

struct sink *activity_counts_new(const struct summary_options *options,
				 const struct trace_format *format, struct output *output);

#endif
