/* Page faults and CPU samples, which never stop a thread. See doc/sampling.md. */
#pragma once

#include "perf/options.h"
#include "perf/streams.h"
#include "unwind/unwinder.h"

/* Ends the program, and says why, if page faults or samples are wanted and cannot be had. */
void sampling_require_perf_events(const struct perf_options *options);

/* UNWINDER is that of the run's other stacks, or NULL: reports tell frames apart by its ids. */
struct sampling *sampling_new(struct perf_watch *watch, const struct perf_options *options,
			      struct unwinder *unwinder);
/* After the sink is finished: its frames may be ours. */
void sampling_free(struct sampling *sampling);

/* A call that moves a mapping has returned. No perf event tells of that. */
void sampling_note_remap(struct perf_thread *thread, const struct call *call, uint64_t time_ns);
