/* The calls that must be seen while markers are traced, whether or not they are shown. */
#ifndef UTRACE_TRACER_MARKER_CALLS_H
#define UTRACE_TRACER_MARKER_CALLS_H

#include "tracer/tracer.h"

/* What the seccomp filter must stop on: the selected calls, and these if there are markers. */
struct syscall_set marker_calls_with_selected(const struct tracer_options *options);

#endif
