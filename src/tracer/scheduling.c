#include "tracer/scheduling.h"

#include "base/clock.h"
#include "base/diagnostics.h"
#include "base/memory.h"
#include "perf/open.h"
#include "tracer/call_meter.h"
#include "tracer/limits.h"
#include "tracer/perf_watch.h"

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
	bool has_warned_of_schedstat;
};

struct task_scheduling {
	struct scheduling *all;
	struct call_meter meter;
	bool is_measured; /* The running call, so far. */
	uint32_t left_cpu;

	struct schedstat_file file;
	struct schedstat at_last_stop;
	bool has_schedstat;
};

/* Switches */

static void withdraw(struct task_scheduling *own)
{
	if (map_get(&own->all->last_to_leave, own->left_cpu) == own)
		map_remove(&own->all->last_to_leave, own->left_cpu);
}

static void note_switch_out(struct task_scheduling *own, uint64_t time_ns,
			    struct context_switch change)
{
	if (!own || own->meter.leg.state != LEG_ON_CPU)
		return;
	meter_switch_out(&own->meter, time_ns, change.preempted);
	withdraw(own);
	own->left_cpu = change.cpu;
	map_put(&own->all->last_to_leave, change.cpu, own);
}

static void note_switch_in(struct scheduling *all, struct task *task, uint64_t time_ns,
			   uint32_t cpu)
{
	struct task_scheduling *own = task->scheduling;

	if (own) {
		withdraw(own);
		meter_switch_in(&own->meter, time_ns,
				!all->switches.unwatched_count &&
					all->switches.gap_ns < own->meter.leg.since_ns);
	}

	struct task_scheduling *predecessor = map_remove(&all->last_to_leave, cpu);
	if (predecessor)
		meter_note_successor(&predecessor->meter, time_ns, task->tid);
}

static void take_switch(struct perf_stream *stream, struct tasks *tasks, struct task *task,
			const struct perf_record *record)
{
	/* A thread's events end before its last switch-out, so their end stands in for it. */
	bool is_last = record->type == PERF_RECORD_EXIT && task->state == TASK_EXITING;
	struct context_switch change = {
		.out = is_last || record->misc & PERF_RECORD_MISC_SWITCH_OUT,
		.preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT,
		.cpu = record->cpu,
	};

	if (record->type != PERF_RECORD_SWITCH && !is_last)
		return;
	if (change.out)
		note_switch_out(task->scheduling, record->time_ns, change);
	else
		note_switch_in(CONTAINER_OF(stream, struct scheduling, switches), task,
			       record->time_ns, change.cpu);
	if (tasks->options->publish_switches && !stream->is_auxiliary) {
		struct event event = perf_watch_event(tasks, task, record->time_ns, EVENT_SWITCH);

		event.context_switch = change;
		tasks_publish(tasks, &event);
	}
}

/* The run */

void scheduling_start(struct tasks *tasks)
{
	AUTO_BUFFER struct buffer reason = {0};
	const struct tracer_options *options = tasks->options;

	/* Beside samples, a flame graph leaves our own delay out of each call. */
	if (!options->measure_schedules && !(options->sample_rate && options->stacks))
		return;
	limits_raise();

	struct scheduling *all = tasks->scheduling = xcalloc(1, sizeof *all);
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
		perf_watch_add(tasks, &all->switches);
		return;
	}
	perf_explain_refusal(&reason, -error);
	say("--sched: no perf events, so no context switches: %s; " WITHOUT_SWITCHES,
	    buffer_string(&reason));
}

void scheduling_forget(struct task *task)
{
	if (!task->scheduling)
		return;
	withdraw(task->scheduling);
	schedstat_close(&task->scheduling->file);
	free(task->scheduling);
	task->scheduling = NULL;
}

void scheduling_finish(struct tasks *tasks)
{
	if (!tasks->scheduling)
		return;
	MAP_FOR_EACH(&tasks->by_tid, struct task, task)
		scheduling_forget(task);
	map_release(&tasks->scheduling->last_to_leave, NULL);
	free(tasks->scheduling);
	tasks->scheduling = NULL;
}

/* Calls */

/* Gives what has been counted since the last reading. False if that is not known. */
static bool read_schedstat(struct task_scheduling *own, pid_t tid, struct schedstat *spent)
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

void scheduling_begin_call(struct tasks *tasks, struct task *task)
{
	struct schedstat between_calls;

	if (!tasks->scheduling)
		return;
	if (!task->scheduling) {
		task->scheduling = xcalloc(1, sizeof *task->scheduling);
		task->scheduling->all = tasks->scheduling;
	}
	meter_begin_call(&task->scheduling->meter);
	task->scheduling->is_measured = true;
	read_schedstat(task->scheduling, task->tid, &between_calls);
}

void scheduling_note_resume(struct task *task)
{
	if (task->scheduling && task->call_shown)
		meter_begin_leg(&task->scheduling->meter, clock_ns(CLOCK_MONOTONIC));
}

static bool leg_was_watched(const struct task *task)
{
	const struct leg *leg = &task->scheduling->meter.leg;
	const struct perf_stream *switches = &task->scheduling->all->switches;

	if (leg->state == LEG_RESUMED || !perf_watch_saw_all(task, switches, leg->resumed_ns))
		return false;
	/* Unless a setuid execve has ended its events, a stopped thread has a last switch-out. */
	return leg->state == LEG_OFF_CPU || perf_watch_has_more(task, switches);
}

void scheduling_note_stop(struct task *task, const struct stop *stop)
{
	struct task_scheduling *own = task ? task->scheduling : NULL;
	struct schedstat spent = {0};

	if (!own || own->meter.leg.state == LEG_OVER)
		return;
	/* Such a call does not return, and the thread's files may be gone. */
	if (stop_is_death(stop) || stop->kind == STOP_EXITING || stop->kind == STOP_VANISHED) {
		meter_begin_call(&own->meter);
		own->is_measured = false;
		return;
	}

	bool watched = leg_was_watched(task);
	bool needs_schedstat = !watched || own->meter.leg.asleep_ns;

	/* Most calls never sleep, and are spared this. A further leg needs it to start from. */
	if (needs_schedstat || stop->kind != STOP_CALL_EXIT)
		own->is_measured &= read_schedstat(own, stop->tid, &spent) || !needs_schedstat;
	if (watched)
		meter_end_leg(&own->meter, stop->monotonic_ns, spent.runq_ns);
	else
		meter_end_unwatched_leg(&own->meter, stop->monotonic_ns, &spent);
}

const struct call_schedule *scheduling_end_call(struct task *task)
{
	struct task_scheduling *own = task->scheduling;

	if (!own || !own->is_measured || task->call.state != CALL_RETURNED)
		return NULL;
	return meter_end_call(&own->meter, task->call.wall_ns);
}
