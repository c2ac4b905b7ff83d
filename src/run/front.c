#include "run/front.h"

#include "base/diagnostics.h"
#include "base/files.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

struct report {
	struct outcome outcome;
	int tracer_stays;
};

static void on_child(UNUSED int signal)
{
}

/* A child that has been reaped, or is still to be. */
struct child {
	pid_t pid;
	bool has_ended;
	int status;
};

/* Orphans and CLONE_PARENT children come to us too. A pid namespace cannot end before they are. */
static bool reap_one(struct child *tracer, int flags)
{
	int status;
	pid_t pid = waitpid(-1, &status, __WALL | flags);

	if (pid == tracer->pid)
		*tracer = (struct child){pid, true, status};
	return pid > 0 || (pid < 0 && errno == EINTR);
}

static void reap_until_readable(struct child *tracer, int channel)
{
	struct pollfd readable = {.fd = channel, .events = POLLIN};
	sigset_t child;
	sigset_t while_waiting;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child, &while_waiting);
	sigdelset(&while_waiting, SIGCHLD);
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = on_child}, NULL);
	for (bool is_readable = false;;) {
		while (reap_one(tracer, WNOHANG))
			continue;
		if (is_readable)
			return;
		is_readable = ppoll(&readable, 1, NULL, &while_waiting) >= 0 || errno != EINTR;
	}
}

struct outcome front_wait(pid_t tracer_pid, int channel, bool may_be_filtered)
{
	struct child tracer = {.pid = tracer_pid};
	struct report report;

	reap_until_readable(&tracer, channel);

	bool has_report = read_all(channel, &report, sizeof report) == sizeof report;
	while (!(has_report && report.tracer_stays) && !tracer.has_ended && reap_one(&tracer, 0))
		continue;
	if (has_report)
		return report.outcome;
	if (!WIFSIGNALED(tracer.status))
		return (struct outcome){.status = EXIT_FAILURE};
	say("the tracer was killed by signal %d%s", WTERMSIG(tracer.status),
	    may_be_filtered && WTERMSIG(tracer.status) == SIGKILL
		    ? ", and with it any task that was under the seccomp filter"
		    : "");
	return (struct outcome){.signal = WTERMSIG(tracer.status)};
}

void front_report(int channel, struct outcome outcome, bool tracer_stays)
{
	struct report report = {outcome, tracer_stays};

	write_all(channel, &report, sizeof report);
	close(channel);
}
