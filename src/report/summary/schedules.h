/* The tables of -c --sched: where the calls' time went, by syscall, thread and process. */
#ifndef UTRACE_REPORT_SUMMARY_SCHEDULES_H
#define UTRACE_REPORT_SUMMARY_SCHEDULES_H

#include "report/summary/summary.h"

struct sink *schedule_summary_new(const struct summary_options *options, struct output *output);

#endif
