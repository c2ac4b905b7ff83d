/*
 * Starting the command under trace. The launcher and the tracer meet over a socket, so that either
 * can be the other's parent, sibling or grandchild.
 */
#pragma once

#include "run/run.h"
#include "tracer/tasks.h"

struct launch {
	const struct run_options *options;
	pid_t pid;            /* The launcher's, as the tracer knows it. */
	struct buffer filter; /* Empty for none. */
	int launcher_end;
	int tracer_end;
	bool sigchld_was_ignored;
};

/* Call before forking. STOPPING is for the filter, if there is to be one. */
void launch_prepare(struct launch *launch, const struct run_options *options,
		    const struct syscall_set *stopping);

/* In the launcher: waits to be seized, and becomes the command. */
_Noreturn void launch_become_command(struct launch *launch);

/* In the tracer. Says why if it fails; the launcher then exits with status 1. */
bool launch_seize(struct launch *launch, struct tasks *tasks);

/* Or, without ptrace: lets the launcher go on. */
void launch_start_untraced(const struct launch *launch);
/* In a process that is neither. */
void launch_release(struct launch *launch);
