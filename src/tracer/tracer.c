/* Which process does what. See doc/architecture.md for the three layouts. */
#include "tracer/tracer.h"

#include "base/diagnostics.h"
#include "tracer/attach.h"
#include "tracer/descriptors.h"
#include "tracer/front.h"
#include "tracer/launch.h"
#include "tracer/loop.h"
#include "tracer/markers.h"
#include "tracer/perf_watch.h"
#include "tracer/sampling.h"
#include "tracer/scheduling.h"
#include "tracer/signals.h"

#include "base/process_title.h"
#include "proc/threads.h"
#include "tracer/abilities.h"
#include "tracer/late_filter.h"
#include "tracer/rescue.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

/* Its death is the program's, so "pkill utrace" must not find it. */
#define SECOND_PROCESS_TITLE "seccomp-helper"
#define MARKER_PROCESS_TITLE "marker-helper"
/* About a tenth of a second. */
#define STOPS_WORTH_A_HINT 5000

static void require_recent_kernel(void)
{
	struct utsname system;
	char *rest;

	if (uname(&system) < 0)
		return;

	long major = strtol(system.release, &rest, 10);
	long minor = *rest == '.' ? strtol(rest + 1, NULL, 10) : 0;
	if (major < 5 || (major == 5 && minor < 3))
		die("Linux 5.3 or later is needed, for PTRACE_GET_SYSCALL_INFO; this is %s",
		    system.release);
}

static pid_t fork_or_die(void)
{
	pid_t pid = fork();

	if (pid < 0)
		die_error(errno, "fork");
	return pid;
}

static void fork_launcher(struct launch *launch)
{
	launch->pid = fork_or_die();
	if (launch->pid == 0)
		launch_become_command(launch);
}

static void give_hints(const struct tasks *tasks)
{
	const struct tracer_options *options = tasks->options;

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
	else if (!options->follow_forks && tasks->hidden_stops >= STOPS_WORTH_A_HINT)
		say("the program was stopped at %" PRIu64
		    " calls of tasks that are not shown; with "
		    "--no-seccomp-bpf it might have run faster",
		    tasks->hidden_stops);
}

/* Everything that the user sees. LAUNCH is NULL if there is no command. */
static void trace(struct tasks *tasks, struct launch *launch)
{
	const struct tracer_options *options = tasks->options;

	descriptors_release_standard();
	scheduling_start(tasks);
	sampling_start(tasks);
	markers_begin(tasks);
	if (options->filter || options->marker_count)
		rescue_begin(tasks);
	if (options->filter == FILTER_LATE)
		late_filter_put_off(tasks);
	for (size_t i = 0; i < options->pid_count; i++)
		live_source_prepare(&tasks->source, options->pids[i]);
	if (!launch || launch_seize(launch, tasks)) {
		for (size_t i = 0; i < options->pid_count; i++)
			attach_to(tasks, options->pids[i]);
	}
	if (!tasks->awaited_count)
		tasks->outcome.status = EXIT_FAILURE;
	loop_while_shown(tasks);
	perf_watch_finish(tasks);
	scheduling_finish(tasks);
	if (!tasks->sink->finish(tasks->sink) && !tasks->outcome.signal && !tasks->outcome.status)
		tasks->outcome.status = EXIT_FAILURE;
	tasks->sink = NULL;
	sampling_finish(tasks);
	rescue_end();
	if (tasks->markers)
		markers_conclude(tasks);
	give_hints(tasks);
	loop_until_written(tasks);
}

/* In a tracer that nobody waits for. FRONT_CHANNEL is -1 if there is no front. */
static _Noreturn void trace_in_background(const struct tracer_options *options, struct sink *sink,
					  struct launch *launch, int front_channel)
{
	struct tasks tasks;

	if (options->filter || options->marker_count)
		process_title_set(options->filter ? SECOND_PROCESS_TITLE : MARKER_PROCESS_TITLE);
	tasks_init(&tasks, options, sink);
	trace(&tasks, launch);

	/* --kill-on-exit is only for what is shown, and without -f the children are not. */
	bool stays = tasks.filtered && !(options->kill_on_exit && options->follow_forks);
	signals_ignore();
	descriptors_close_all_but(front_channel);
	if (front_channel >= 0)
		front_report(front_channel, tasks.outcome, stays && tasks.by_tid.count);
	if (stays) {
		/* Out of the way of unmounts, and of whatever ends the caller's session. */
		if (chdir("/") == 0)
			setsid();
		loop_while_followed(&tasks);
	}
	_exit(EXIT_SUCCESS);
}

/* A command that -b has detached from is still our child, and scripts expect it to be over. */
static void wait_for_detached_command(struct tasks *tasks)
{
	while (!tasks->outcome.signal && waitpid(tasks->command_pid, NULL, 0) < 0 && errno == EINTR)
		tasks->outcome.signal = signals_take_fatal();
}

static struct outcome run_in_place(struct tracer_options *options, struct sink *sink,
				   struct launch *launch)
{
	struct tasks tasks;

	/* A filtered task may outlive the trace, and needs a tracer then. */
	options->filter = FILTER_NEVER;
	signals_catch(options->interrupts);
	tasks_init(&tasks, options, sink);
	trace(&tasks, launch);
	if (options->detach_on_exec && tasks.command_pid)
		wait_for_detached_command(&tasks);
	if (tasks.markers)
		markers_release(&tasks);
	tasks_release(&tasks);
	return tasks.outcome;
}

static struct outcome run_behind_front(struct tracer_options *options, struct sink *sink,
				       struct launch *launch)
{
	pid_t front = getpid();
	sigset_t all;
	sigset_t original;
	int channel[2];

	if (pipe2(channel, O_CLOEXEC) < 0)
		return run_in_place(options, sink, launch);

	/* Until each process has its handlers. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &original);
	pid_t tracer = fork();
	if (tracer < 0) {
		close(channel[0]);
		close(channel[1]);
		sigprocmask(SIG_SETMASK, &original, NULL);
		return run_in_place(options, sink, launch);
	}
	if (tracer == 0) {
		close(channel[0]);
		/* What kills the front's process group must not kill a daemon through us. */
		setsid();
		signals_catch(options->interrupts);
		sigprocmask(SIG_SETMASK, &original, NULL);
		signals_watch_parent(front);
		trace_in_background(options, sink, launch, channel[1]);
	}
	signals_forward(options->interrupts, tracer);
	if (options->marker_count)
		signals_forward_rest();
	sigprocmask(SIG_SETMASK, &original, NULL);
	close(channel[1]);
	if (launch)
		launch_release(launch);
	descriptors_release_standard();

	struct outcome outcome = front_wait(tracer, channel[0], options->filter);
	/* Ctrl-C reaches the command too, which may end before the tracer hears of the signal. */
	int signal = signals_end_forwarding();
	return signal ? (struct outcome){.signal = signal} : outcome;
}

static _Noreturn void run_as_daemon(const struct tracer_options *options, struct sink *sink,
				    struct launch *launch)
{
	if (!proc_children_share_pids())
		die("-D cannot be used here: the tracer would be in a pid namespace of its own");
	launch->pid = getpid();

	pid_t middle = fork_or_die();
	if (middle > 0) {
		while (waitpid(middle, NULL, 0) < 0 && errno == EINTR)
			continue;
		launch_become_command(launch);
	}
	if (fork_or_die() > 0)
		_exit(EXIT_SUCCESS);

	if (options->daemon == DAEMON_SESSION)
		setsid();
	else if (options->daemon == DAEMON_PROCESS_GROUP)
		setpgid(0, 0);
	signals_catch(options->interrupts);
	trace_in_background(options, sink, launch, -1);
}

/* Filtered tasks need a tracer to the last, and patched ones a tracer that is not killed. */
static bool needs_front(const struct tracer_options *options)
{
	return (options->filter || (options->marker_count && !options->detach_on_exec)) &&
	       proc_children_share_pids();
}

struct outcome tracer_run(const struct tracer_options *wanted, struct sink *sink)
{
	struct tracer_options options = *wanted;
	struct launch prepared;
	struct launch *launch = options.command.path ? &prepared : NULL;

	require_recent_kernel();
	if (options.filter == FILTER_LATE && program_may_start_process(options.command.path))
		options.filter = FILTER_NEVER;
	if (launch) {
		launch_prepare(launch, &options);
		if (options.daemon != DAEMON_NONE)
			run_as_daemon(&options, sink, launch);
		fork_launcher(launch);
	}
	return needs_front(&options) ? run_behind_front(&options, sink, launch)
				     : run_in_place(&options, sink, launch);
}
