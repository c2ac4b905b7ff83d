/* Running programs under trace: the only header of tracer/ that other folders include. */
#ifndef UTRACE_TRACER_TRACER_H
#define UTRACE_TRACER_TRACER_H

#include "event/event.h"
#include "filter/marker_pattern.h"
#include "filter/selection.h"
#include "filter/tampering.h"
#include "unwind/unwinder.h"

struct identity {
	uid_t uid;
	gid_t gid;
	gid_t *groups;
	size_t group_count;
};

struct command {
	const char *path; /* NULL if there is no command. */
	char **argv;
	char **environment;
	const struct identity *identity; /* NULL to stay who we are. */
};

enum daemon_mode {
	DAEMON_NONE,
	DAEMON_GRANDCHILD,
	DAEMON_PROCESS_GROUP,
	DAEMON_SESSION,
};

/* What a signal such as SIGINT, sent to utrace, does. The values are those of -I. */
enum interrupt_mode {
	INTERRUPT_ANYWHERE = 1, /* Ends tracing. */
	INTERRUPT_WAITING,      /* Ends tracing, and is passed on to the command. */
	INTERRUPT_NEVER,        /* Nothing. */
	INTERRUPT_NEVER_TSTP,   /* Nothing, and neither does SIGTSTP. */
};

/* When the seccomp filter, which stops a task only on selected calls, is put in place. */
enum filter_plan {
	FILTER_NEVER,
	FILTER_AT_LAUNCH,
	FILTER_LATE, /* If the program can start no process, and once it pays. */
};

struct tracer_options {
	struct command command;
	pid_t *pids;
	size_t pid_count;

	const struct selection *selection;
	const struct tampering *tampering;
	const struct unwind_options *stacks; /* NULL if no sink asks for any. */
	bool measure_system_time;
	bool finds_locks;
	bool uses_debuginfod;
	bool measure_schedules;
	bool publish_switches; /* With measure_schedules. */
	uint32_t sample_rate;  /* In hertz; 0 for no samples. */
	struct marker_pattern *markers;
	size_t marker_count;

	bool follow_forks;
	enum filter_plan filter;
	bool needs_no_calls; /* Only samples are wanted, so no call has to stop. */
	bool detach_on_exec;
	bool kill_on_exit;
	uint64_t call_limit; /* 0 for none. */
	enum daemon_mode daemon;
	enum interrupt_mode interrupts;
	bool debug;
	bool quiet;          /* About detaching. */
	bool outlives_trace; /* utrace goes on to wait for another process. */

	/* What to say at the end. */
	bool hint_at_unfollowed;    /* That -f would have shown more. */
	bool hint_at_stops;         /* That many stops were needless. */
	const char *filter_options; /* What would have brought the filter in, or NULL. */
};

/* How utrace should end: by SIGNAL unless that is 0, else with STATUS. */
struct outcome {
	int status;
	int signal;
};

/* Ends the program, and says why, if page faults or samples are wanted and cannot be had. */
void tracer_require_perf_events(const struct tracer_options *options);

/*
 * Traces until there is nothing more to show, and finishes SINK. That may happen in another
 * process: this returns only in the one that the caller of utrace waits for.
 */
struct outcome tracer_run(const struct tracer_options *wanted, struct sink *sink);
/* The same for one moment of the processes in `pids`, which are left as they were. */
struct outcome tracer_snapshot(const struct tracer_options *options, struct sink *sink);

#endif
