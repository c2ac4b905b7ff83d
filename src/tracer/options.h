/* What the supervisor is asked to do, and how it ends. */
#pragma once

#include "event/sink.h"
#include "filter/selection.h"
#include "filter/tampering.h"
#include "unwind/unwinder.h"

/* What a signal such as SIGINT, sent to utrace, does. The values are those of -I. */
enum interrupt_mode {
	INTERRUPT_ANYWHERE = 1, /* Ends tracing. */
	INTERRUPT_WAITING,      /* Ends tracing, and is passed on to the command. */
	INTERRUPT_NEVER,        /* Nothing. */
	INTERRUPT_NEVER_TSTP,   /* Nothing, and neither does SIGTSTP. */
};

struct tracer_options {
	const char *command_path; /* NULL if there is no command. */
	pid_t *pids;
	size_t pid_count;

	const struct selection *selection;
	const struct tampering *tampering;
	const struct unwind_options *stacks; /* NULL if no sink asks for any. */
	bool measure_system_time;

	bool tells_lives; /* Each thread's parent as it is born, and its CPU time as it ends. */
	bool follow_forks;
	bool takes_descendants; /* Those of `pids` that exist already. */
	bool ends_with_command;
	bool follows_all;    /* An observer needs the threads that are not shown, too. */
	bool needs_no_calls; /* No call has to stop. */
	bool shows_no_calls; /* Also not those that do: an observer does that. */
	bool detach_on_exec;
	bool kill_on_exit;
	uint64_t call_limit; /* 0 for none. */
	enum interrupt_mode interrupts;
	bool debug;
	bool quiet; /* About detaching. */
	bool is_quiet_about_exits;
	pid_t output_reader; /* The command of -o, or 0. */
	bool outlives_trace; /* utrace goes on to wait for another process. */
};

/* How utrace should end: by SIGNAL unless that is 0, else with STATUS. */
struct outcome {
	int status;
	int signal;
};
