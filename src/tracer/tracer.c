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

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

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

static pid_t fork_launcher(struct launch *launch)
{
	pid_t pid = fork_or_die();

	if (pid == 0)
		launch_become_command(launch);
	return pid;
}

/* Everything that the user sees. LAUNCH is NULL if there is no command. */
static void trace(struct tasks *tasks, struct launch *launch)
{
	const struct tracer_options *options = tasks->options;

	descriptors_release_standard();
	scheduling_start(tasks);
	sampling_start(tasks);
	markers_begin(tasks);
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
	if (tasks->markers)
		markers_conclude(tasks);
	if (options->hint_at_unfollowed && tasks->saw_unfollowed)
		say("other threads or child processes were not traced; -f traces them too");
	loop_until_written(tasks);
}

/* In a tracer that nobody waits for. FRONT_CHANNEL is -1 if there is no front. */
static _Noreturn void trace_in_background(const struct tracer_options *options, struct sink *sink,
					  struct launch *launch, int front_channel)
{
	struct tasks tasks;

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

static struct outcome run_in_place(const struct tracer_options *options, struct sink *sink,
				   struct launch *launch)
{
	struct tasks tasks;

	if (launch)
		fork_launcher(launch);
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

static struct outcome run_behind_front(const struct tracer_options *options, struct sink *sink,
				       struct launch *launch)
{
	pid_t front = getpid();
	pid_t command = fork_launcher(launch);
	sigset_t all;
	sigset_t original;
	int channel[2];

	if (pipe2(channel, O_CLOEXEC) < 0)
		die_error(errno, "pipe");

	/* Until each process has its handlers. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &original);
	pid_t tracer = fork_or_die();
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
	sigprocmask(SIG_SETMASK, &original, NULL);
	close(channel[1]);
	launch_release(launch);
	descriptors_release_standard();

	struct outcome outcome = front_wait(tracer, command, channel[0]);
	/* Ctrl-C reaches the command too, which may end before the tracer hears of the signal. */
	int signal = signals_end_forwarding();
	return signal ? (struct outcome){.signal = signal} : outcome;
}

static _Noreturn void run_as_daemon(const struct tracer_options *options, struct sink *sink,
				    struct launch *launch)
{
	pid_t middle = fork_or_die();

	if (middle > 0) {
		while (waitpid(middle, NULL, 0) < 0 && errno == EINTR)
			continue;
		launch_become_command(launch);
	}
	if (fork_or_die() > 0)
		_exit(EXIT_SUCCESS);

	if (options->daemon == DAEMON_SESSION || launch->filter.length)
		setsid();
	else if (options->daemon == DAEMON_PROCESS_GROUP)
		setpgid(0, 0);
	signals_catch(options->interrupts);
	trace_in_background(options, sink, launch, -1);
}

struct outcome tracer_run(const struct tracer_options *options, struct sink *sink)
{
	struct launch launch;

	require_recent_kernel();
	if (!options->command.path)
		return run_in_place(options, sink, NULL);

	launch_prepare(&launch, options);
	if (options->daemon != DAEMON_NONE)
		run_as_daemon(options, sink, &launch);
	return launch.filter.length ? run_behind_front(options, sink, &launch)
				    : run_in_place(options, sink, &launch);
}
