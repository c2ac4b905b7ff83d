/* A live run: launches the command, and wires the tracer to its observers. */
#pragma once

#include "bpf/options.h"
#include "filter/marker_pattern.h"
#include "perf/options.h"
#include "tracer/options.h"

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

/* When the seccomp filter, which stops a task only on selected calls, is put in place. */
enum filter_plan {
	FILTER_NEVER,
	FILTER_AT_LAUNCH,
	FILTER_LATE, /* If the program can start no process, and once it pays. */
};

struct run_options {
	struct tracer_options tracer;
	struct perf_options perf;
	struct capture_options capture;
	struct command command;
	enum daemon_mode daemon;
	enum filter_plan filter;
	bool finds_locks;
	bool shows_operations; /* Of io_uring. */
	bool uses_debuginfod;
	struct marker_pattern *markers;
	size_t marker_count;

	/* What to say at the end. */
	bool hint_at_unfollowed;    /* That -f would have shown more. */
	bool hint_at_stops;         /* That many stops were needless. */
	bool hint_at_bpf;           /* That an engine without stops would have been much faster. */
	const char *filter_options; /* What would have brought the filter in, or NULL. */
};

/*
 * Traces until there is nothing more to show, and finishes SINK. That may happen in another
 * process: this returns only in the one that the caller of utrace waits for.
 */
struct outcome run_traced(const struct run_options *wanted, struct sink *sink);
