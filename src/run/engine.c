#include "run/engine.h"

#include "base/diagnostics.h"
#include "proc/own_descriptors.h"
#include "run/crash_detach.h"
#include "run/lock_observer.h"
#include "run/perf_observer.h"
#include "tracer/attach.h"
#include "tracer/loop.h"
#include "tracer/markers/markers.h"

#include "base/clock.h"
#include "config.h"
#include "run/ring_observer.h"
#include <inttypes.h>
#include <stdlib.h>

/* About a tenth of a second. */
#define STOPS_WORTH_A_HINT 5000
#define STOPS_WORTH_BPF 50000
#define USUAL_STOP_NS (10 * NS_PER_US)

struct syscall_set engine_stopping_calls(const struct run_options *options)
{
	struct syscall_set calls = options->tracer.selection->calls;

	if (options->marker_count)
		markers_add_calls(&calls);
	if (perf_wants_faults(&options->perf))
		syscall_set_add_having(&calls, CALL_REMAPS);
	if (options->shows_operations)
		ring_observer_add_calls(&calls);
	if (options->tracer.stacks)
		syscall_set_add_taking(&calls, ARG_REMOVES);
	return calls;
}

/* Perf is outermost: its records come before a stop, and its clock starts as a task is resumed. */
static void add_observers(struct engine *engine, pid_t launcher)
{
	const struct run_options *options = engine->options;
	struct syscall_set stopping = engine_stopping_calls(options);
	struct tasks *tasks = &engine->tasks;

	if (HAVE_BPF && options->capture.mode == CAPTURE_FAST) {
		engine->fast = fast_observer_new(tasks, &options->capture, launcher);
		return;
	}
	engine->perf = perf_observer_new(tasks, &options->perf);
	if (options->finds_locks)
		engine->locks = lock_observer_new(tasks, options->uses_debuginfod);
	if (options->filter)
		filter_observer_add(&engine->filter, tasks, &stopping,
				    options->filter == FILTER_LATE);
	if (options->shows_operations)
		engine->rings = ring_observer_new(tasks);
	if (options->marker_count)
		engine->markers = markers_new(tasks, options->markers, options->marker_count);
}

/* By more than loading BPF takes, and for a good part of the time. */
static bool was_slowed_badly(const struct tasks *tasks, uint64_t elapsed_ns)
{
	return tasks->call_stops >= STOPS_WORTH_BPF &&
	       tasks->call_stops * USUAL_STOP_NS > elapsed_ns / 4;
}

static void give_hints(const struct run_options *options, const struct tasks *tasks,
		       uint64_t elapsed_ns)
{
	if (options->hint_at_unfollowed && tasks->saw_unfollowed)
		say("other threads or child processes were not traced; -f traces them too");
	if (!options->hint_at_stops)
		return;
	if (options->filter_options && !tasks->filtered &&
	    tasks->unselected_stops >= STOPS_WORTH_A_HINT)
		say("the program was stopped at %" PRIu64
		    " calls that were not selected; with %s it "
		    "would have run faster",
		    tasks->unselected_stops, options->filter_options);
	else if (!options->tracer.follow_forks && tasks->hidden_stops >= STOPS_WORTH_A_HINT)
		say("the program was stopped at %" PRIu64
		    " calls of tasks that are not shown; with "
		    "--no-seccomp-bpf it might have run faster",
		    tasks->hidden_stops);
	else if (options->hint_at_bpf && was_slowed_badly(tasks, elapsed_ns))
		say("the program was stopped %" PRIu64
		    " times; --fast would show the same much sooner, and --no-stop would never "
		    "make it wait",
		    tasks->call_stops);
}

void engine_trace(struct engine *engine, const struct run_options *options, struct sink *sink,
		  struct launch *launch)
{
	struct tasks *tasks = &engine->tasks;
	uint64_t started_ns = clock_ns(CLOCK_MONOTONIC);

	*engine = (struct engine){.options = options, .publisher.sink = sink};
	tasks_init(tasks, &options->tracer, &engine->publisher);
	descriptors_release_standard();
	add_observers(engine, launch ? launch->pid : 0);
	if (options->filter || options->marker_count)
		crash_detach_begin(tasks);
	if (!launch || launch_seize(launch, tasks)) {
		for (size_t i = 0; i < options->tracer.pid_count; i++)
			attach_to(tasks, options->tracer.pids[i]);
	}
	if (!tasks->awaited_count)
		tasks->outcome.status = EXIT_FAILURE;
	loop_while_shown(tasks);

	if (engine->perf)
		perf_observer_finish(engine->perf);
	if (!publisher_finish(&engine->publisher) && !tasks->outcome.signal &&
	    !tasks->outcome.status)
		tasks->outcome.status = EXIT_FAILURE;
	crash_detach_end();
	if (engine->markers)
		markers_conclude(engine->markers);
	give_hints(options, tasks, clock_ns(CLOCK_MONOTONIC) - started_ns);
	loop_until_written(tasks);
}

void engine_release(struct engine *engine)
{
	if (HAVE_BPF && engine->fast)
		fast_observer_free(engine->fast);
	tasks_release(&engine->tasks);
	if (engine->perf)
		perf_observer_free(engine->perf);
	if (engine->locks)
		lock_observer_free(engine->locks);
	if (engine->rings)
		ring_observer_free(engine->rings);
	if (engine->markers)
		markers_free(engine->markers);
}
