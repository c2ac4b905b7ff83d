/* Says at the end how many perf events of each kind the kernel has dropped, if any. */
#ifndef UTRACE_REPORT_TRACE_LOSSES_H
#define UTRACE_REPORT_TRACE_LOSSES_H

#include "event/sink.h"
#include "report/output.h"

/* AS_JSON makes rows in OUTPUT, in place of messages. */
struct sink *losses_new(struct output *output, bool as_json);

#endif
