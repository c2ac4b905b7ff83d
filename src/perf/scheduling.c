#include "perf/scheduling.h"

#include "base/clock.h"
#include "base/diagnostics.h"
#include "base/memory.h"
#include "perf/call_meter.h"
#include "perf/open.h"

#include "base/map.h"
#include <errno.h>

/* A page holds 170 switches. */
#define MOST_PAGES 32
#define FEWEST_PAGES 1

#define WITHOUT_SWITCHES                                                                           \
	"using schedstat alone, which cannot say who ran in a call's place, and counts utrace's "  \
	"delay as runq or blocked if the call gave up the CPU"

struct scheduling {
	struct perf_stream switches;
	struct map last_to_leave; /* By CPU: a thread that has not come back since. */
	bool publishes_switches;
	bool has_warned_of_schedstat;
};

struct thread_scheduling {
	struct scheduling *all;
	struct call_meter meter;
	bool is_measured; /* The running call, so far. */
	uint32_t left_cpu;

	struct schedstat_file file;
	struct schedstat at_last_stop;
	bool has_schedstat;
};

/* Switches */

static void withdraw(struct thread_scheduling *own)
{
	if (map_get(&own->all->last_to_leave, own->left_cpu) == own)
		map_remove(&own->all->last_to_leave, own->left_cpu);
}

static void note_switch_out(struct thread_scheduling *own, uint64_t time_ns,
			    struct context_switch change)
{
	if (!own || own->meter.leg.state != LEG_ON_CPU)
		return;
	meter_switch_out(&own->meter, time_ns, change.preempted);
	withdraw(own);
	own->left_cpu = change.cpu;
	map_put(&own->all->last_to_leave, change.cpu, own);
}

static void note_switch_in(struct scheduling *all, struct perf_thread *thread, uint64_t time_ns,
			   uint32_t cpu)
{
	struct thread_scheduling *own = thread->scheduling;

	if (own) {
		withdraw(own);
		meter_switch_in(&own->meter, time_ns,
				!all->switches.unwatched_count &&
					all->switches.gap_ns < own->meter.leg.since_ns);
	}

	struct thread_scheduling *predecessor = map_remove(&all->last_to_leave, cpu);
	if (predecessor)
		meter_note_successor(&predecessor->meter, time_ns, thread->tid);
}

static void take_switch(struct perf_stream *stream, struct perf_thread *thread,
			const struct perf_record *record)
{
	struct scheduling *all = CONTAINER_OF(stream, struct scheduling, switches);
	/* A thread's events end before its last switch-out, so their end stands in for it. */
	bool is_last = record->type == PERF_RECORD_EXIT && thread->is_exiting;
	struct context_switch change = {
		.out = is_last || record->misc & PERF_RECORD_MISC_SWITCH_OUT,
		.preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT,
		.cpu = record->cpu,
	};

	if (record->type != PERF_RECORD_SWITCH && !is_last)
		return;
	if (change.out)
		note_switch_out(thread->scheduling, record->time_ns, change);
	else
		note_switch_in(all, thread, record->time_ns, change.cpu);
	if (all->publishes_switches) {
		struct event event = publisher_event(stream->publisher, EVENT_SWITCH, thread->tid,
						     thread->abi, record->time_ns);

		event.context_switch = change;
		publish(stream->publisher, &event);
	}
}

/* The run */

struct scheduling *scheduling_new(struct perf_watch *watch, const struct perf_options *options)
{
	AUTO_BUFFER struct buffer reason = {0};
	struct scheduling *all = xcalloc(1, sizeof *all);

	all->publishes_switches = options->publish_switches && options->measure_schedules;
	all->switches = (struct perf_stream){
		.attr = {.type = PERF_TYPE_SOFTWARE,
			 .config = PERF_COUNT_SW_DUMMY,
			 .sample_type = PERF_SAMPLE_CPU,
			 .context_switch = 1,
			 .task = 1},
		.most_pages = MOST_PAGES,
		.fewest_pages = FEWEST_PAGES,
		.loss_kind = LOST_SWITCHES,
		.option = "--sched",
		.consequence = "for such threads, " WITHOUT_SWITCHES,
		.take = take_switch,
	};

	if (!options->measure_schedules) {
		all->switches.is_auxiliary = all->has_warned_of_schedstat = true;
		all->switches.option = "--sample";
		all->switches.consequence = "the time of its calls includes utrace's delay";
	}

	/* The machine's first event takes milliseconds to open: better now than in a stop. */
	int error = perf_probe(&all->switches.attr);
	if (!error) {
		perf_watch_add(watch, &all->switches);
		return all;
	}
	perf_explain_refusal(&reason, -error);
	say("--sched: no perf events, so no context switches: %s; " WITHOUT_SWITCHES,
	    buffer_string(&reason));
	return all;
}

void scheduling_forget(struct perf_thread *thread)
{
	if (!thread->scheduling)
		return;
	withdraw(thread->scheduling);
	schedstat_close(&thread->scheduling->file);
	free(thread->scheduling);
	thread->scheduling = NULL;
}

void scheduling_free(struct scheduling *all)
{
	map_release(&all->last_to_leave, NULL);
	free(all);
}

/* Calls */

/* Gives what has been counted since the last reading. False if that is not known. */
static bool read_schedstat(struct thread_scheduling *own, pid_t tid, struct schedstat *spent)
{
	struct schedstat before = own->at_last_stop;
	bool had_schedstat = own->has_schedstat;
	int error = schedstat_read(&own->file, tid, &own->at_last_stop);

	own->has_schedstat = !error;
	if (error && error != -ESRCH && !own->all->has_warned_of_schedstat) {
		say_error(-error, "--sched: some calls will not be split: /proc/%d/schedstat", tid);
		own->all->has_warned_of_schedstat = true;
	}
	*spent = (struct schedstat){own->at_last_stop.cpu_ns - before.cpu_ns,
				    own->at_last_stop.runq_ns - before.runq_ns,
				    own->at_last_stop.turns - before.turns};
	return had_schedstat && !error;
}

void scheduling_begin_call(struct scheduling *all, struct perf_thread *thread)
{
	struct schedstat between_calls;

	if (!thread->scheduling) {
		thread->scheduling = xcalloc(1, sizeof *thread->scheduling);
		thread->scheduling->all = all;
	}
	meter_begin_call(&thread->scheduling->meter);
	thread->scheduling->is_measured = true;
	read_schedstat(thread->scheduling, thread->tid, &between_calls);
}

void scheduling_note_resume(struct perf_thread *thread)
{
	if (thread->scheduling)
		meter_begin_leg(&thread->scheduling->meter, clock_ns(CLOCK_MONOTONIC));
}

static bool leg_was_watched(const struct perf_thread *thread)
{
	const struct leg *leg = &thread->scheduling->meter.leg;
	const struct perf_stream *switches = &thread->scheduling->all->switches;

	if (leg->state == LEG_RESUMED || !perf_watch_saw_all(thread, switches, leg->resumed_ns))
		return false;
	/* Unless a setuid execve has ended its events, a stopped thread has a last switch-out. */
	return leg->state == LEG_OFF_CPU || perf_watch_has_more(thread, switches);
}

void scheduling_note_stop(struct perf_thread *thread, enum leg_end end, uint64_t stopped_ns)
{
	struct thread_scheduling *own = thread->scheduling;
	struct schedstat spent = {0};

	if (!own || own->meter.leg.state == LEG_OVER)
		return;
	/* Such a call does not return, and the thread's files may be gone. */
	if (end == LEG_ENDS_THREAD) {
		meter_begin_call(&own->meter);
		own->is_measured = false;
		return;
	}

	bool watched = leg_was_watched(thread);
	bool needs_schedstat = !watched || own->meter.leg.asleep_ns;

	/* Most calls never sleep, and are spared this. A further leg needs it to start from. */
	if (needs_schedstat || end != LEG_ENDS_CALL)
		own->is_measured &= read_schedstat(own, thread->tid, &spent) || !needs_schedstat;
	if (watched)
		meter_end_leg(&own->meter, stopped_ns, spent.runq_ns);
	else
		meter_end_unwatched_leg(&own->meter, stopped_ns, &spent);
}

const struct call_schedule *scheduling_end_call(struct perf_thread *thread, const struct call *call)
{
	struct thread_scheduling *own = thread->scheduling;

	if (!own || !own->is_measured || call->state != CALL_RETURNED)
		return NULL;
	return meter_end_call(&own->meter, call->wall_ns);
}
