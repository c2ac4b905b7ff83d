/* The tables of -c --sched: where the calls' time went, by syscall, thread and process. */
#ifndef UTRACE_REPORT_SCHEDULE_SUMMARY_H
#define UTRACE_REPORT_SCHEDULE_SUMMARY_H

#include "report/summary.h"

struct sink *schedule_summary_new(const struct summary_options *options, struct output *output);

#endif
