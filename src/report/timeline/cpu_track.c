#include "report/timeline/cpu_track.h"

#include <inttypes.h>
#include <stdio.h>

/*
 * A switch can fall inside a call, so the two kinds of slice cannot share a track. No thread's id
 * is this large, and the real one can still be read in the sum.
 */
#define CPU_TRACK_BASE 1000000000U

void cpu_track_open(struct cpu_track *cpu, struct trace_events *file, const struct track *thread)
{
	cpu->track = (struct track){.process = thread->process, .id = CPU_TRACK_BASE + thread->id};
	trace_events_rank_track(file, thread, 2 * (uint64_t)thread->id);
	trace_events_rank_track(file, &cpu->track, 2 * (uint64_t)thread->id + 1);
}

void cpu_track_name(const struct cpu_track *cpu, struct trace_events *file, const char *thread_name)
{
	AUTO_BUFFER struct buffer name = {0};

	buffer_printf(&name, "%s (CPU)", thread_name);
	trace_events_name_track(file, &cpu->track, buffer_string(&name));
}

void cpu_track_settle(struct cpu_track *cpu, struct trace_events *file, uint64_t now_ns)
{
	char running[sizeof "CPU 4294967295"];

	if (cpu->since_ns && (!cpu->latest.out || cpu->latest.preempted)) {
		snprintf(running, sizeof running, "CPU %" PRIu32, cpu->latest.cpu);

		struct trace_item item = {"sched", cpu->latest.out ? "preempted" : running, {0}};
		trace_events_add_slice(file, &cpu->track, &item, cpu->since_ns, now_ns);
	}
	cpu->since_ns = 0;
}

void cpu_track_switch(struct cpu_track *cpu, struct trace_events *file, const struct event *event)
{
	/* Two alike mean that one between them is missing, at an unknown time. */
	if (event->context_switch.out != cpu->latest.out)
		cpu_track_settle(cpu, file, event->monotonic_ns);
	cpu->latest = event->context_switch;
	cpu->since_ns = event->monotonic_ns;
}
