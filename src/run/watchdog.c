#include "run/watchdog.h"

#include "base/clock.h"
#include "base/diagnostics.h"
#include "base/memory.h"
#include "proc/family.h"
#include "run/launch.h"
#include "tracer/signals.h"
#include "tracer/snapshot/events.h"

#include "base/alarm.h"
#include "proc/threads.h"
#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* A process in an uninterruptible sleep does not die. */
#define KILL_PATIENCE_NS (2 * NS_PER_SECOND)

/* False if it is still running when its time is up. */
static bool await_command(pid_t command, uint64_t duration_ns, struct outcome *outcome)
{
	uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + duration_ns;
	int status = 0;
	pid_t ended = 0;

	while (ended != command && clock_ns(CLOCK_MONOTONIC) < deadline_ns) {
		int signal = signals_take_fatal();

		if (signal)
			kill(command, signal);
		alarm_set(deadline_ns);
		ended = wait(&status);
	}
	alarm_set(0);
	*outcome = WIFSIGNALED(status) ? (struct outcome){.signal = WTERMSIG(status)}
				       : (struct outcome){.status = WEXITSTATUS(status)};
	return ended == command;
}

static bool is_among(const pid_t *pids, pid_t pid)
{
	while (*pids && *pids != pid)
		pids++;
	return *pids;
}

/* All that the command has started. Its orphans have become our children. */
static pid_t *list_tree(const pid_t *elders)
{
	AUTO_FREE pid_t *all = proc_list_descendants(getpid());
	size_t count = 0;

	while (all[count])
		count++;

	pid_t *tree = xcalloc(count + 1, sizeof *tree), *next = tree;

	for (const pid_t *pid = all; *pid; pid++) {
		pid_t parent = proc_parent_of(*pid);

		if (!is_among(elders, *pid) && (parent == getpid() || is_among(tree, parent)))
			*next++ = *pid;
	}
	return tree;
}

static void end_tree(const pid_t *elders)
{
	uint64_t give_up_ns = clock_ns(CLOCK_MONOTONIC) + KILL_PATIENCE_NS;

	for (bool found = true; found && clock_ns(CLOCK_MONOTONIC) < give_up_ns;) {
		AUTO_FREE pid_t *tree = list_tree(elders);

		found = false;
		for (const pid_t *pid = tree; *pid; pid++)
			found |= kill(*pid, SIGKILL) == 0;
		nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
	}
}

struct outcome run_with_watchdog(const struct run_options *options, struct sink *sink)
{
	struct tracer_options tracer = options->tracer;
	/* Such as the reader of -o, or the jobs of a shell that has run us with exec. */
	AUTO_FREE pid_t *elders = proc_list_descendants(getpid());
	struct outcome outcome;
	struct launch launch;

	prctl(PR_SET_CHILD_SUBREAPER, 1);
	launch_prepare(&launch, options, NULL);
	if ((launch.pid = fork()) < 0)
		die_error(errno, "fork");
	if (!launch.pid)
		launch_become_command(&launch);
	signals_catch(INTERRUPT_WAITING);
	launch_start_untraced(&launch);
	launch_release(&launch);
	if (await_command(launch.pid, tracer.selection->duration_ns, &outcome)) {
		sink->finish(sink);
		return outcome;
	}

	AUTO_FREE pid_t *tree = list_tree(elders);

	for (tracer.pids = tree; tree[tracer.pid_count];)
		tracer.pid_count++;
	tracer.command_path = options->command.path;
	say("%s has not ended in time; it is shown, and then killed", options->command.argv[0]);
	snapshot_publish(&tracer, sink);
	end_tree(elders);
	return (struct outcome){.status = EXIT_TIMED_OUT};
}
