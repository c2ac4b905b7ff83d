/* Making a stopped task run syscalls of ours, and then go on as if it had not. */
#ifndef UTRACE_TRACER_REMOTE_CALL_H
#define UTRACE_TRACER_REMOTE_CALL_H

#include "tracer/arch/arch.h"
#include "tracer/stop.h"

struct remote_caller {
	pid_t tid;
	enum abi abi;
	remote_ptr instruction;
	struct registers original;
	uint64_t original_mask;
	bool was_sent_sigstop;
	bool dying; /* Its end is left for the main loop to collect. */
};

/* A call that STOP is the entry of is made again afterwards. False if nothing was changed. */
bool remote_call_begin(struct remote_caller *caller, const struct stop *stop);
/* Returns the call's result, or -ESRCH if the task is dying. */
int64_t remote_call(struct remote_caller *caller, const char *name,
		    const uint64_t args[SYSCALL_MAX_ARGS]);
/* Leaves the task stopped, to be resumed or detached. */
void remote_call_end(struct remote_caller *caller);

#endif
