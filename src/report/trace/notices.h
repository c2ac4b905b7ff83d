/* "Process N attached" and "detached", on stderr. */
#ifndef UTRACE_REPORT_TRACE_NOTICES_H
#define UTRACE_REPORT_TRACE_NOTICES_H

#include "event/sink.h"
#include "report/output.h"

/* OUTPUT is the trace's, which may be stderr too. */
struct sink *notices_new(struct output *output);

#endif
