/* The tables of markers, page faults and CPU samples that -c adds. */
#ifndef UTRACE_REPORT_SUMMARY_ACTIVITY_COUNTS_H
#define UTRACE_REPORT_SUMMARY_ACTIVITY_COUNTS_H

#include "report/format.h"
#include "report/summary/summary.h"

/* Without OUTPUT, no table is printed. With NAMES_UNHIT, patterns that matched no hit are named. */
struct sink *activity_counts_new(const struct summary_options *options,
				 const struct trace_format *format, struct output *output,
				 bool names_unhit);

#endif
