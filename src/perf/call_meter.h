/*
 * The arithmetic of --sched for one thread. A call is one or more legs, each from our resuming the
 * thread to our hearing of its next stop: clone and execve, for two, stop on the way.
 *
 *	resumed   in        out          woken    in       out    seen
 *	   | tracer |  cpu   |  blocked    | runq  |  cpu   | tracer |
 *
 * Perf events give each in and out, and say if an out was a preemption. When a thread was woken is
 * known only from schedstat's total of waiting.
 */
#pragma once

#include "event/schedule.h"
#include "proc/schedstat.h"

enum leg_state {
	LEG_OVER,
	LEG_RESUMED,
	LEG_ON_CPU,
	LEG_OFF_CPU,
};

/* One time that a thread was off its CPU. */
struct absence {
	uint64_t length_ns;
	pid_t successor; /* The first traced thread to get that CPU meanwhile, or 0. */
	uint64_t to_successor_ns;
	bool all_were_watched; /* So that no successor means that there was none. */
};

struct leg {
	enum leg_state state;
	uint64_t resumed_ns;
	uint64_t since_ns; /* In this state. */
	bool preempted;
	uint64_t start_delay_ns, cpu_ns, preempted_ns, asleep_ns;
	struct absence current, longest;
};

struct call_meter {
	struct leg leg;
	struct call_schedule schedule; /* Of the legs that are over. */
	bool misses_switches;
};

void meter_begin_call(struct call_meter *meter);
void meter_begin_leg(struct call_meter *meter, uint64_t resumed_ns);

void meter_switch_out(struct call_meter *meter, uint64_t time_ns, bool preempted);
/* Another traced thread has got the CPU that this one left. */
void meter_note_successor(struct call_meter *meter, uint64_t time_ns, pid_t successor);
void meter_switch_in(struct call_meter *meter, uint64_t time_ns, bool all_were_watched);

/* For a leg whose switches were all seen. RUNQ_NS, from schedstat, matters only if it slept. */
void meter_end_leg(struct call_meter *meter, uint64_t seen_ns, uint64_t runq_ns);
/* For any other. SPENT is what schedstat has counted in the leg. */
void meter_end_unwatched_leg(struct call_meter *meter, uint64_t seen_ns,
			     const struct schedstat *spent);
/* WALL_NS spans all the legs. */
const struct call_schedule *meter_end_call(struct call_meter *meter, uint64_t wall_ns);
