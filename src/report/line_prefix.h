/* What comes first on each line of the trace: pid, times, call number, instruction pointer. */
#pragma once

#include "report/format.h"

#include "emit/color.h"
#include <time.h>

struct line_prefix {
	const struct trace_format *format;
	const struct palette *palette;
	size_t thread_count;
	uint64_t previous_line_ns;
	time_t formatted_second;
	char time_of_day[16];
	pid_t context_owner;
	char context[1024];
};

/* LINE is empty. */
void line_prefix_add(struct line_prefix *prefix, struct buffer *line, const struct event *event,
		     const struct thread_identity *thread);
