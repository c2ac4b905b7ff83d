#include "tracer/front.h"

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

/* The command's children may go on under -f, and must not find it lingering as a zombie. */
static void reap_until_readable(pid_t command, int channel)
{
	struct pollfd readable = {.fd = channel, .events = POLLIN};
	sigset_t child;
	sigset_t while_waiting;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child, &while_waiting);
	sigdelset(&while_waiting, SIGCHLD);
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = on_child}, NULL);
	do
		waitpid(command, NULL, WNOHANG);
	while (ppoll(&readable, 1, NULL, &while_waiting) < 0 && errno == EINTR);
	waitpid(command, NULL, WNOHANG);
}

static int reap(pid_t pid)
{
	int status = 0;

	while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
		continue;
	return status;
}

struct outcome front_wait(pid_t tracer, pid_t command, int channel)
{
	struct report report;

	reap_until_readable(command, channel);
	if (read_all(channel, &report, sizeof report) == sizeof report) {
		if (!report.tracer_stays)
			reap(tracer);
		return report.outcome;
	}

	int status = reap(tracer);
	if (!WIFSIGNALED(status))
		return (struct outcome){.status = EXIT_FAILURE};
	say("the tracer was killed by signal %d, and the command with it", WTERMSIG(status));
	return (struct outcome){.signal = WTERMSIG(status)};
}

void front_report(int channel, struct outcome outcome, bool tracer_stays)
{
	struct report report = {outcome, tracer_stays};

	write_all(channel, &report, sizeof report);
	close(channel);
}
