/* Keeps the perf streams' threads in step with the supervisor's tasks. */
#pragma once

#include "perf/options.h"
#include "tracer/tasks.h"

/* NULL if OPTIONS ask for nothing. */
struct perf_observer *perf_observer_new(struct tasks *tasks, const struct perf_options *options);
/* Before the sink is finished: publishes what is left, and observes no more. */
void perf_observer_finish(struct perf_observer *perf);
/* After the sink and the tasks: it may own frames that the reports show. */
void perf_observer_free(struct perf_observer *perf);
