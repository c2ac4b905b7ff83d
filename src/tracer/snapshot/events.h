/* One moment of some processes, as events. */
#ifndef UTRACE_TRACER_SNAPSHOT_EVENTS_H
#define UTRACE_TRACER_SNAPSHOT_EVENTS_H

#include "tracer/options.h"

/* Of the processes in `pids`, which are left as they were. Finishes SINK. */
struct outcome snapshot_publish(const struct tracer_options *options, struct sink *sink);

#endif
