/* What -e inject= and -e fault= ask for. The tracer carries it out. */
#pragma once

#include "abi/syscalls.h"
#include "base/buffer.h"

#include <stdbool.h>

/* Bytes for the memory that each argument points to. strace's syntax allows a seventh. */
struct pokes {
	struct buffer data[SYSCALL_MAX_ARGS + 1];
	bool any;
};

struct tamper_rule {
	struct tamper_rule *older;

	/* Applies to a thread's calls FIRST, FIRST + STEP, and so on up to LAST. */
	uint64_t first, last, step;

	bool sets_result;
	int error; /* Or 0, for RESULT. */
	int64_t result;
	const char *substitute; /* The call that runs in its place, or NULL for none. */
	int signal;
	bool delays_entry, delays_exit;
	uint64_t entry_delay_ns, exit_delay_ns;
	struct pokes entry_pokes, exit_pokes;
};

struct tampering {
	const struct tamper_rule *rules[ABI_COUNT][SYSCALL_NUMBER_LIMIT];
	struct tamper_rule *newest; /* Owns them all, also those that a later one overrode. */
	bool sends_signals;
};

/* These end the program on a bad argument. */
void tampering_add_inject(struct tampering *tampering, const char *text);
void tampering_add_fault(struct tampering *tampering, const char *text);
