/* The table of markers that -c prints. */
#ifndef UTRACE_REPORT_MARKER_COUNTS_H
#define UTRACE_REPORT_MARKER_COUNTS_H

#include "report/summary.h"

/* Without an OUTPUT it prints no table. NAMES_UNHIT makes it tell of each glob that had no hit. */
struct sink *marker_counts_new(const struct summary_options *options, struct output *output,
			       bool names_unhit);

#endif
