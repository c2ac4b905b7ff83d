/* --hang: what each thread is blocked in when the events end, and who waits for whom. */
#pragma once

#include "report/format.h"
#include "report/output.h"

struct hang_findings {
	size_t thread_count;
	bool deadlocked;
};

/* FINDINGS is filled in when the sink finishes. */
struct sink *hang_report_new(const struct trace_format *format, bool as_json, bool lacks_wakeups,
			     struct output *output, struct hang_findings *findings);
