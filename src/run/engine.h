/* The supervisor with the observers that a run asks for, in the process that traces. */
#pragma once

#include "run/fast_observer.h"
#include "run/launch.h"
#include "tracer/seccomp/filter.h"

struct engine {
	const struct run_options *options;
	struct publisher publisher;
	struct tasks tasks;
	struct filter_observer filter;
	/* Each may be NULL. */
	struct perf_observer *perf;
	struct lock_observer *locks;
	struct ring_observer *rings;
	struct markers *markers;
	struct fast_observer *fast;
};

/* What the seccomp filter must stop on: the selected calls, and those that observers need. */
struct syscall_set engine_stopping_calls(const struct run_options *options);

/* Does everything that the user sees. LAUNCH is NULL if there is no command. */
void engine_trace(struct engine *engine, const struct run_options *options, struct sink *sink,
		  struct launch *launch);
void engine_release(struct engine *engine);
