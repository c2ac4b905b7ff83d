#include "run/crash_detach.h"

#include "base/clock.h"
#include "base/memory.h"
#include "tracer/signals.h"
#include "tracer/supervisor.h"

#include "base/diagnostics.h"
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE_NS (2 * NS_PER_SECOND)
#define POLL_INTERVAL_US 500

/* Exit and signal handlers have no other way to reach these. */
static struct tasks *endangered;
static pid_t tracer;

static void discard(UNUSED struct sink *sink, UNUSED const struct event *event)
{
}

/* The wait statuses of some stops were lost with the main loop, so each task is asked. */
static void handle_current_stops(struct tasks *tasks)
{
	AUTO_FREE pid_t *tids = xcalloc(tasks->by_tid.count + 1, sizeof *tids);
	size_t count = 0;

	MAP_FOR_EACH(&tasks->by_tid, struct task, task)
		tids[count++] = task->tid;
	for (const pid_t *tid = tids; *tid; tid++) {
		struct stop stop = {.monotonic_ns = clock_ns(CLOCK_MONOTONIC)};
		int status;

		if (waitpid(*tid, &status, WNOHANG | __WALL) == *tid)
			stop_classify(&stop, *tid, status);
		else if (!stop_classify_current(&stop, *tid))
			continue;
		supervisor_handle(tasks, &stop);
	}
}

/* Trusts nothing but the kernel, and keeps the filter's calls working until the last task ends. */
static void resume_for_ever(const struct tasks *tasks)
{
	int status = 0;

	say("tracing has failed and shows nothing more, but the program goes on");
	signals_ignore();
	MAP_FOR_EACH(&tasks->by_tid, struct task, task)
		ptrace(PTRACE_CONT, task->tid, NULL, (long)task->resume_signal);
	for (pid_t tid; (tid = waitpid(-1, &status, __WALL)) > 0 || errno == EINTR;) {
		bool is_signal = status >> 16 == 0 && WSTOPSIG(status) < NSIG;
		bool is_group_stop =
			status >> 16 == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP;

		if (tid > 0 && WIFSTOPPED(status))
			ptrace(is_group_stop ? PTRACE_LISTEN : PTRACE_CONT, tid, NULL,
			       is_signal ? (long)WSTOPSIG(status) : 0L);
	}
}

static void save_tasks(void)
{
	static struct sink mute = {.accept = discard};
	struct tasks *tasks = endangered;

	if (!tasks || getpid() != tracer)
		return;
	endangered = NULL;
	/* First what needs no allocation, which may be what has failed. */
	TELL_OBSERVERS(tasks, let_go);
	if (tasks->options->kill_on_exit)
		return;
	if (tasks->filtered) {
		resume_for_ever(tasks);
		return;
	}

	uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
	tasks->publisher->sink = &mute;
	supervisor_let_go(tasks);
	while (tasks->awaited_count && clock_ns(CLOCK_MONOTONIC) < deadline_ns) {
		handle_current_stops(tasks);
		usleep(POLL_INTERVAL_US);
	}
}

void crash_detach_begin(struct tasks *tasks)
{
	endangered = tasks;
	tracer = getpid();
	atexit(save_tasks);
	signals_catch_rest(save_tasks);
}

void crash_detach_end(void)
{
	endangered = NULL;
}
