/* Which process does what. See doc/internals/tracer.md for the three layouts. */
#include "run/run.h"

#include "base/diagnostics.h"
#include "proc/own_descriptors.h"
#include "run/front.h"
#include "tracer/loop.h"
#include "tracer/signals.h"

#include "base/kernel_version.h"
#include "base/process_title.h"
#include "config.h"
#include "proc/threads.h"
#include "run/engine.h"
#include "run/no_stop.h"
#include "tracer/seccomp/imports.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* Its death is the program's, so "pkill utrace" must not find it. */
#define SECOND_PROCESS_TITLE "seccomp-helper"
#define MARKER_PROCESS_TITLE "marker-helper"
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

/* In a tracer that nobody waits for. FRONT_CHANNEL is -1 if there is no front. */
static _Noreturn void trace_in_background(const struct run_options *options, struct sink *sink,
					  struct launch *launch, int front_channel)
{
	struct engine engine;
	struct tasks *tasks = &engine.tasks;

	if (options->filter || options->marker_count)
		process_title_set(options->filter ? SECOND_PROCESS_TITLE : MARKER_PROCESS_TITLE);
	if (HAVE_BPF && options->capture.mode == CAPTURE_NO_STOP) {
		no_stop_trace(options, sink, launch);
		_exit(EXIT_SUCCESS);
	}
	engine_trace(&engine, options, sink, launch);

	/* --kill-on-exit is only for what is shown, and without -f the children are not. */
	bool stays =
		tasks->filtered && !(options->tracer.kill_on_exit && options->tracer.follow_forks);
	signals_ignore();
	descriptors_close_all_but(front_channel);
	if (front_channel >= 0)
		front_report(front_channel, tasks->outcome, stays && tasks->by_tid.count);
	if (stays) {
		/* Out of the way of unmounts, and of whatever ends the caller's session. */
		if (chdir("/") == 0)
			setsid();
		loop_while_followed(tasks);
	}
	_exit(EXIT_SUCCESS);
}

/* A command that -b has detached from is still our child, and scripts expect it to be over. */
static void wait_for_detached_command(struct tasks *tasks)
{
	while (!tasks->outcome.signal && waitpid(tasks->command_pid, NULL, 0) < 0 && errno == EINTR)
		tasks->outcome.signal = signals_take_fatal();
}

static struct outcome run_in_place(struct run_options *options, struct sink *sink,
				   struct launch *launch)
{
	struct engine engine;
	struct tasks *tasks = &engine.tasks;

	/* A filtered task may outlive the trace, and needs a tracer then. */
	options->filter = FILTER_NEVER;
	signals_catch(options->tracer.interrupts);
	if (HAVE_BPF && options->capture.mode == CAPTURE_NO_STOP)
		return no_stop_trace(options, sink, launch);
	engine_trace(&engine, options, sink, launch);
	if (options->tracer.detach_on_exec && tasks->command_pid)
		wait_for_detached_command(tasks);
	engine_release(&engine);
	return tasks->outcome;
}

static struct outcome run_behind_front(struct run_options *options, struct sink *sink,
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
		signals_catch(options->tracer.interrupts);
		sigprocmask(SIG_SETMASK, &original, NULL);
		signals_watch_parent(front);
		trace_in_background(options, sink, launch, channel[1]);
	}
	signals_forward(options->tracer.interrupts, tracer);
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

static _Noreturn void run_as_daemon(const struct run_options *options, struct sink *sink,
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
	signals_catch(options->tracer.interrupts);
	trace_in_background(options, sink, launch, -1);
}

/* Filtered tasks need a tracer to the last, and patched ones a tracer that is not killed. */
static bool needs_front(const struct run_options *options)
{
	return (options->filter || (options->marker_count && !options->tracer.detach_on_exec)) &&
	       proc_children_share_pids();
}

struct outcome run_traced(const struct run_options *wanted, struct sink *sink)
{
	struct run_options options = *wanted;
	struct launch prepared;
	struct launch *launch = options.command.path ? &prepared : NULL;

	options.tracer.command_path = options.command.path;
	options.tracer.follows_all = options.marker_count;
	if (!kernel_is_at_least(5, 3))
		die("Linux 5.3 or later is needed, for PTRACE_GET_SYSCALL_INFO; this is %s",
		    kernel_release());
	if (options.filter == FILTER_LATE && program_may_start_process(options.command.path))
		options.filter = FILTER_NEVER;
	if (launch) {
		struct syscall_set stopping = engine_stopping_calls(&options);

		launch_prepare(launch, &options, &stopping);
		if (options.daemon != DAEMON_NONE)
			run_as_daemon(&options, sink, launch);
		fork_launcher(launch);
	}
	return needs_front(&options) ? run_behind_front(&options, sink, launch)
				     : run_in_place(&options, sink, launch);
}
