/* What comes first on each line of the trace: pid, times, call number, instruction pointer. */
#ifndef UTRACE_REPORT_LINE_PREFIX_H
#define UTRACE_REPORT_LINE_PREFIX_H

#include "report/format.h"

#include <time.h>

struct line_prefix {
	const struct trace_format *format;
	size_t thread_count;
	uint64_t previous_line_ns;
	time_t formatted_second;
	char time_of_day[16];
};

/* What the prefix shows of a thread, and its last event may no longer know. */
struct thread_identity {
	uint64_t call_number; /* Of its latest call. */
	char name[64];        /* Empty without -Y. */
};

void thread_identity_update(struct thread_identity *identity, const struct event *event);

void line_prefix_add(struct line_prefix *prefix, struct buffer *line, const struct event *event,
		     const struct thread_identity *thread);

/* NS as seconds, the whole part filled with spaces up to WIDTH. */
void add_seconds(struct buffer *line, uint64_t ns, unsigned width, unsigned digits);

#endif
