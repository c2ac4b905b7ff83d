/* The table of -c --locks: locks by the time that was spent waiting for them. */
#ifndef UTRACE_REPORT_SUMMARY_LOCK_RANKING_H
#define UTRACE_REPORT_SUMMARY_LOCK_RANKING_H

#include "report/summary/summary.h"

struct sink *lock_ranking_new(const struct summary_options *options, struct output *output);

#endif
