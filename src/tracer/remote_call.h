/* Making a stopped task run syscalls of ours, and then go on as if it had not. */
#pragma once

#include "arch/registers.h"
#include "tracer/stop.h"

#define CALL_ARGS(...) ((const uint64_t[SYSCALL_MAX_ARGS]){__VA_ARGS__})

struct remote_caller {
	pid_t tid;
	enum abi abi;
	remote_ptr instruction;
	struct registers original;
	uint64_t original_mask;
	bool owes_first_argument; /* To the kernel, whose copy our calls overwrite. */
	uint64_t first_argument;
	bool was_sent_sigstop;
	bool left_group_stop;
	bool dying; /* Its end is left for the main loop to collect. */
};

/* A call that STOP is the entry of is made again afterwards. False if nothing was changed. */
bool remote_call_begin(struct remote_caller *caller, const struct stop *stop);
/* Returns the call's result, or -ESRCH if the task is dying. */
int64_t remote_call(struct remote_caller *caller, const char *name,
		    const uint64_t args[SYSCALL_MAX_ARGS]);
/*
 * Brings the task to the delivery of a pending signal, which STOP then describes. False if that is
 * gone: any thread that sets SIG_IGN discards it.
 */
bool remote_take_signal(struct remote_caller *caller, int signal, struct stop *stop);
/* Leaves the task stopped, to be resumed or detached. */
void remote_call_end(struct remote_caller *caller);
/* The same after a STOP_SIGNAL: the task is about to be given that signal once more. */
void remote_call_end_at_signal(struct remote_caller *caller, const struct stop *stop);

static inline uint64_t signal_bit(int signal)
{
	return UINT64_C(1) << (signal - 1);
}
