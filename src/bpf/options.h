/* What a run wants of the BPF engine. */
#pragma once

#include "decode/decode.h"
#include "filter/selection.h"

enum capture_mode {
	CAPTURE_NEVER,
	CAPTURE_FAST, /* Beside ptrace, which makes a thread wait when something would be lost. */
	CAPTURE_NO_STOP, /* Alone. */
};

struct capture_options {
	enum capture_mode mode;
	const struct selection *selection;
	bool follows_forks;
	bool debug;
	uint64_t call_limit; /* 0 for none. */

	/* The most that any sink decodes. */
	struct decode_options decode;
	const struct number_set *dumped_reads, *dumped_writes;
	bool wants_arguments;
	bool wants_operands; /* The whole paths of a call's files. */

	bool counts; /* The sinks need only totals. */
	bool measures_cpu;
	bool has_operations; /* Those of io_uring. */
	bool has_stacks;
	bool has_kernel_frames;
	bool has_locks, uses_debuginfod;
	bool has_schedules, publishes_switches;
};
