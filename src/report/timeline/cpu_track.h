/* A timeline's second track for a thread: when it was on which CPU, and when preempted. */
#pragma once

#include "event/event.h"
#include "report/timeline/trace_events.h"

/* All zero until the thread's first switch. */
struct cpu_track {
	struct track track;
	struct context_switch latest;
	uint64_t since_ns; /* 0 if the thread's state is not known. */
};

static inline bool cpu_track_is_open(const struct cpu_track *cpu)
{
	return cpu->track.id;
}

void cpu_track_open(struct cpu_track *cpu, struct trace_events *file, const struct track *thread);
void cpu_track_name(const struct cpu_track *cpu, struct trace_events *file,
		    const char *thread_name);
void cpu_track_switch(struct cpu_track *cpu, struct trace_events *file, const struct event *event);
/* Ends the slice of the present state. */
void cpu_track_settle(struct cpu_track *cpu, struct trace_events *file, uint64_t now_ns);
