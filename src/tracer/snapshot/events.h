/* One moment of some processes, as events. */
#pragma once

#include "tracer/options.h"

/* Of `pids` and what they wait for, which are left as they were. Finishes SINK. */
struct outcome snapshot_publish(const struct tracer_options *options, struct sink *sink);
