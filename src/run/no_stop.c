#include "run/no_stop.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "base/alarm.h"
#include "base/clock.h"
#include "base/diagnostics.h"
#include "base/files.h"
#include "base/output_queue.h"
#include "bpf/capture.h"
#include "proc/own_descriptors.h"
#include "tracer/foreign.h"
#include "tracer/signals.h"
#include "unwind/unwinder.h"

#define READER_PATIENCE_NS NS_PER_SECOND

struct session {
	const struct run_options *options;
	struct publisher publisher;
	struct capture *capture;
	pid_t command; /* 0 if there is none. */
	bool has_left; /* Before the threads ended. */
	int fatal_signal;
};

static bool attach(struct session *session, struct launch *launch)
{
	const struct run_options *options = session->options;
	bool has_any = false;

	if (launch) {
		has_any = capture_attach(session->capture, launch->pid,
					 options->daemon ? ORIGIN_NAMED : ORIGIN_LAUNCHED,
					 base_name(options->command.path));
		if (has_any)
			launch_start_untraced(launch);
		launch_release(launch);
		if (!has_any)
			return false;
	}
	for (size_t i = 0; i < options->tracer.pid_count; i++) {
		if (foreign_refuse_process(options->tracer.pids[i]))
			continue;
		has_any |= capture_attach(session->capture, options->tracer.pids[i], ORIGIN_NAMED,
					  NULL);
		if (options->tracer.takes_descendants)
			capture_attach_descendants(session->capture, options->tracer.pids[i]);
	}
	return has_any;
}

/* With -D it is not our child. */
static bool has_ended(pid_t pid)
{
	siginfo_t info = {0};

	return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 ? info.si_pid
										 : kill(pid, 0) < 0;
}

static bool must_leave(struct session *session, uint64_t leave_ns, uint64_t now_ns)
{
	const struct tracer_options *options = &session->options->tracer;
	int signal = session->fatal_signal = signals_take_fatal();

	if (signal && session->command && options->interrupts == INTERRUPT_WAITING &&
	    signal_is_interrupt(signal))
		kill(session->command, signal);
	if (options->call_limit &&
	    capture_returned_calls(session->capture) >= options->call_limit) {
		if (!options->quiet)
			say("System call limit has been reached, detaching tracees");
		return true;
	}
	return signal || (options->ends_with_command && has_ended(session->command)) ||
	       (leave_ns && now_ns >= leave_ns);
}

static void read_ring(struct session *session)
{
	uint64_t duration_ns = session->options->tracer.selection->duration_ns;
	uint64_t leave_ns = duration_ns ? clock_ns(CLOCK_MONOTONIC) + duration_ns : 0;

	/* These two end a write to a reader that has stalled. */
	output_queue_hurry_at(leave_ns);
	alarm_set(leave_ns);
	while (capture_has_threads(session->capture)) {
		uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
		uint64_t next_ns = capture_keep_up(session->capture, now_ns);

		session->has_left = must_leave(session, leave_ns, now_ns);
		if (session->has_left) {
			output_queue_hurry();
			break;
		}
		next_ns = earlier_moment(next_ns, publisher_keep_up(&session->publisher, now_ns));
		if (capture_has_threads(session->capture))
			capture_await(session->capture, next_ns);
	}
	capture_stop(session->capture);
	alarm_set(0);
}

static void write_the_rest(struct session *session)
{
	uint64_t give_up_ns = UINT64_MAX;

	alarm_set(1);
	while (!output_queue_catch_up() && clock_ns(CLOCK_MONOTONIC) < give_up_ns) {
		int signal = signals_take_fatal();

		if (signal && give_up_ns == UINT64_MAX) {
			session->fatal_signal = signal;
			give_up_ns = clock_ns(CLOCK_MONOTONIC) + READER_PATIENCE_NS;
		}
		output_queue_await();
	}
	alarm_set(0);
}

/* Its last threads may not have been traced, so it is waited for even if the ring is done. */
static struct outcome outcome_of_command(struct session *session)
{
	int status = 0;

	while (!session->fatal_signal && session->command &&
	       waitpid(session->command, &status, session->has_left ? WNOHANG : 0) < 0 &&
	       errno == EINTR)
		session->fatal_signal = signals_take_fatal();
	if (session->fatal_signal)
		return (struct outcome){.signal = session->fatal_signal};
	return WIFSIGNALED(status) ? (struct outcome){.signal = WTERMSIG(status)}
				   : (struct outcome){.status = WEXITSTATUS(status)};
}

struct outcome no_stop_trace(const struct run_options *options, struct sink *sink,
			     struct launch *launch)
{
	const struct tracer_options *tracer = &options->tracer;
	struct session session = {options, {.sink = sink}, .command = launch ? launch->pid : 0};
	struct unwinder *unwinder = tracer->stacks ? unwinder_new(tracer->stacks) : NULL;

	descriptors_release_standard();
	session.capture = capture_new(&options->capture, &session.publisher, unwinder,
				      session.command, tracer->pids, tracer->pid_count);

	bool succeeded = attach(&session, launch);

	read_ring(&session);
	succeeded &= publisher_finish(&session.publisher);
	capture_free(session.capture);
	unwinder_free(unwinder);
	write_the_rest(&session);

	struct outcome outcome = outcome_of_command(&session);

	if (!succeeded && !outcome.signal && !outcome.status)
		outcome.status = EXIT_FAILURE;
	return outcome;
}
