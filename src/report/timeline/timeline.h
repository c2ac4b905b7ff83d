/* --timeline: see doc/timeline.md. */
#ifndef UTRACE_REPORT_TIMELINE_TIMELINE_H
#define UTRACE_REPORT_TIMELINE_TIMELINE_H

#include "report/format.h"
#include "report/output.h"

/* The sink closes OUTPUT. */
struct sink *timeline_new(const struct trace_format *format, struct output output);

#endif
