/* --sched: feeds each shown call's meter with the thread's switches and its schedstat. */
#pragma once

#include "perf/options.h"
#include "perf/streams.h"

/* Why a thread has stopped during a call. */
enum leg_end {
	LEG_ENDS_CALL,
	LEG_ENDS_THREAD,
	LEG_HAS_SEQUEL,
};

/* Says what cannot be measured here. */
struct scheduling *scheduling_new(struct perf_watch *watch, const struct perf_options *options);
void scheduling_free(struct scheduling *all);

/* At a call's entry stop, before its time begins. */
void scheduling_begin_call(struct scheduling *all, struct perf_thread *thread);
/* In a call that is shown. */
void scheduling_note_resume(struct perf_thread *thread);
/* After perf_watch_catch_up. */
void scheduling_note_stop(struct perf_thread *thread, enum leg_end end, uint64_t stopped_ns);
/* For a call that has its wall_ns. NULL if it has not returned, or was not measured. */
const struct call_schedule *scheduling_end_call(struct perf_thread *thread,
						const struct call *call);
void scheduling_forget(struct perf_thread *thread);
