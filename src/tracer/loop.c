#include "tracer/loop.h"

#include "base/clock.h"
#include "base/diagnostics.h"
#include "base/output_queue.h"
#include "tracer/attach.h"
#include "tracer/signals.h"
#include "tracer/supervisor.h"
#include "tracer/waiter.h"

#include "base/alarm.h"
#include "tracer/restart.h"
#include "tracer/sleep_watch.h"
#include <errno.h>
#include <signal.h>

/* A task in an uninterruptible sleep does not stop, and must not keep us from leaving. */
#define DETACH_PATIENCE_NS (2 * NS_PER_SECOND)
#define READER_POLL_NS (5 * NS_PER_MS)
#define READER_PATIENCE_NS NS_PER_SECOND

struct loop {
	struct tasks *tasks;
	struct waiter waiter;
	int fatal_signal;

	size_t fewest_awaited; /* Since letting go began. */

	/* Moments of CLOCK_MONOTONIC, or 0 for never. */

	uint64_t leave_ns;
	uint64_t abandon_ns;
	uint64_t drain_ns;
	uint64_t alarm_ns;
	bool is_busy; /* An observer has more to do, so a wait must not block. */
};

static void let_go(struct loop *loop)
{
	loop->abandon_ns = clock_ns(CLOCK_MONOTONIC) + DETACH_PATIENCE_NS;
	output_queue_hurry();
	supervisor_let_go(loop->tasks);
	loop->fewest_awaited = loop->tasks->awaited_count;
}

static void keep_call_limit(struct loop *loop)
{
	const struct tasks *tasks = loop->tasks;
	uint64_t limit = tasks->options->call_limit;

	if (!limit || tasks->counted_calls < limit || tasks->letting_go)
		return;
	if (!tasks->options->quiet)
		say("System call limit has been reached, detaching tracees");
	let_go(loop);
}

/* Returns false if there is nobody to wait for. */
static bool handle_stops(struct loop *loop)
{
	struct tasks *tasks = loop->tasks;
	int error = loop->is_busy ? waiter_look(&loop->waiter, &tasks->by_tid)
				  : waiter_collect(&loop->waiter, &tasks->by_tid);

	tasks->wait_count++;
	for (size_t i = 0; i < loop->waiter.count; i++) {
		const struct wait_result *result = &loop->waiter.results[i];
		struct stop stop;

		stop_classify(&stop, result->tid, result->status);
		stop.monotonic_ns = result->monotonic_ns;
		stop.system_ns = result->system_ns;
		if (stop.kind == STOP_NEW_TASK)
			waiter_expect(&loop->waiter, stop.other_tid);
		supervisor_handle(tasks, &stop);
		keep_call_limit(loop);
	}
	return error != -ECHILD;
}

static void handle_fatal_signal(struct loop *loop, int signal)
{
	struct tasks *tasks = loop->tasks;
	const struct tracer_options *options = tasks->options;

	/* The handler has set the alarm, so our note of it is stale. */
	loop->alarm_ns = UINT64_MAX;
	if (loop->fatal_signal)
		return;
	loop->fatal_signal = signal;
	if (options->kill_on_exit) {
		/* The kernel kills the tasks when we exit, but not those that we have detached. */
		supervisor_abandon(tasks);
		return;
	}
	if (tasks->command_pid && options->interrupts == INTERRUPT_WAITING &&
	    signal_is_interrupt(signal))
		kill(tasks->command_pid, signal);
	if (!tasks->letting_go)
		let_go(loop);
}

/* A command that has not started may be about to install the filter, which needs a tracer. */
static uint64_t moment_to_leave(const struct loop *loop)
{
	if (!loop->leave_ns || loop->tasks->letting_go)
		return 0;

	const struct task *command = tasks_find(loop->tasks, loop->tasks->command_pid);
	return command && command->role == ROLE_LAUNCHER ? 0 : loop->leave_ns;
}

static uint64_t keep_timeouts(struct tasks *tasks, uint64_t now_ns)
{
	return earlier_moment(restart_keep_deadlines(tasks, now_ns),
			      sleep_watch_look(tasks, now_ns));
}

static void set_alarm(struct loop *loop, uint64_t moment_ns)
{
	if (moment_ns != loop->alarm_ns) {
		loop->alarm_ns = moment_ns;
		alarm_set(moment_ns);
	}
}

/* Hidden tasks must not wait for the reader, so the shown ones are held in our place. */
static uint64_t serve_reader(struct loop *loop, uint64_t now_ns)
{
	output_queue_set_impatient(loop->tasks->by_tid.count > loop->tasks->awaited_count);
	if (!output_queue_is_behind())
		return 0;
	if (now_ns >= loop->drain_ns) {
		output_queue_drain();
		loop->drain_ns = clock_ns(CLOCK_MONOTONIC) + READER_POLL_NS;
	}
	return loop->drain_ns;
}

static uint64_t tick(const struct tasks *tasks, uint64_t now_ns)
{
	uint64_t next_ns = 0;

	for (size_t i = 0; i < tasks->observer_count; i++) {
		struct observer *observer = tasks->observers[i];

		if (observer->tick)
			next_ns = earlier_moment(next_ns, observer->tick(observer, now_ns));
	}
	return next_ns;
}

static void keep_deadlines(struct loop *loop)
{
	struct tasks *tasks = loop->tasks;
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	uint64_t leave_ns = moment_to_leave(loop);
	uint64_t next_ns = tick(tasks, now_ns);

	loop->is_busy = next_ns == now_ns;
	if (loop->is_busy)
		next_ns = 0;
	keep_call_limit(loop);
	if (leave_ns && now_ns >= leave_ns && !tasks->letting_go)
		let_go(loop);
	/* Thousands of threads take longer, and one that is abandoned may be left with EINTR. */
	if (tasks->awaited_count < loop->fewest_awaited) {
		loop->fewest_awaited = tasks->awaited_count;
		loop->abandon_ns = now_ns + DETACH_PATIENCE_NS;
	}
	if (loop->abandon_ns && now_ns >= loop->abandon_ns)
		supervisor_abandon(tasks);

	next_ns = earlier_moment(next_ns, publisher_keep_up(tasks->publisher, now_ns));
	next_ns = earlier_moment(next_ns, loop->abandon_ns ? loop->abandon_ns : leave_ns);
	next_ns = earlier_moment(next_ns, serve_reader(loop, now_ns));
	if (tasks->held_count)
		next_ns = earlier_moment(next_ns, supervisor_end_delays(tasks, now_ns));
	set_alarm(loop, earlier_moment(next_ns, keep_timeouts(tasks, now_ns)));
}

void loop_while_shown(struct tasks *tasks)
{
	struct loop loop = {.tasks = tasks};

	if (tasks->options->selection->duration_ns)
		loop.leave_ns = clock_ns(CLOCK_MONOTONIC) + tasks->options->selection->duration_ns;
	output_queue_hurry_at(loop.leave_ns);
	waiter_init(&loop.waiter, tasks->options->measure_system_time);
	for (;;) {
		int signal = signals_take_fatal();

		if (signal)
			handle_fatal_signal(&loop, signal);
		if (!tasks->has_all_threads && !tasks->attaching_count && !tasks->letting_go)
			tasks->has_all_threads = attach_latecomers(tasks) == 0;
		/* Threads that were followed only for an observer may be left. */
		if (tasks->options->follows_all && !tasks->awaited_count && !tasks->letting_go)
			let_go(&loop);
		if (tasks->options->ends_with_command && !tasks->command_pid && !tasks->letting_go)
			let_go(&loop);
		keep_deadlines(&loop);
		if (!tasks->awaited_count || !handle_stops(&loop))
			break;
	}
	supervisor_abandon(tasks);
	/* Hidden tasks need us, and must not wait for the reader of the last reports. */
	if (tasks->by_tid.count)
		output_queue_hurry();
	alarm_set(0);
	waiter_release(&loop.waiter);
	if (loop.fatal_signal)
		tasks->outcome = (struct outcome){.signal = loop.fatal_signal};
}

void loop_until_written(struct tasks *tasks)
{
	struct loop loop = {.tasks = tasks};

	if (output_queue_catch_up())
		return;
	waiter_init(&loop.waiter, false);
	alarm_set(1);
	while (!output_queue_catch_up()) {
		int signal = signals_take_fatal();

		if (signal && !loop.fatal_signal) {
			loop.fatal_signal = signal;
			loop.abandon_ns = clock_ns(CLOCK_MONOTONIC) + READER_PATIENCE_NS;
		}
		if (loop.fatal_signal && clock_ns(CLOCK_MONOTONIC) >= loop.abandon_ns) {
			tasks->outcome = (struct outcome){.signal = loop.fatal_signal};
			break;
		}
		keep_timeouts(tasks, clock_ns(CLOCK_MONOTONIC));
		if (!handle_stops(&loop))
			output_queue_await();
	}
	alarm_set(0);
	waiter_release(&loop.waiter);
}

void loop_while_followed(struct tasks *tasks)
{
	struct loop loop = {.tasks = tasks};

	waiter_init(&loop.waiter, false);
	do
		set_alarm(&loop, keep_timeouts(tasks, clock_ns(CLOCK_MONOTONIC)));
	while (handle_stops(&loop));
	waiter_release(&loop.waiter);
}
