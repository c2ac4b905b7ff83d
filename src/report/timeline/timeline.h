/* --timeline: see doc/timeline.md. */
#pragma once

#include "report/format.h"
#include "report/output.h"

/* The sink closes OUTPUT. */
struct sink *timeline_new(const struct trace_format *format, struct output output);
