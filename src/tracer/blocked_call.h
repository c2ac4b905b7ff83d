/*
 * What a stop does to a call that is blocked.
 *
 * To stop a thread, the kernel ends its call as it does for a signal. Most calls then start again
 * where they were. Some fail with EINTR, a relative time-out starts again in full, and a transfer
 * that has moved some bytes returns short.
 */
#pragma once

#include "event/event.h"
#include "proc/syscall.h"

struct timeout {
	uint64_t ns;
	int64_t result; /* What the call returns when the time is up. */
};

/* Whether it has done nothing if it fails with EINTR. close, for one, is not such a call. */
bool call_can_be_repeated(const struct call *call);
/* The time-out that a repeat would start again. False if there is none, or it is not known. */
bool call_timeout(pid_t tid, const struct call *call, struct timeout *timeout);

/* Whether a thread can be stopped and let go without a trace, once its EINTR is hidden. */
bool thread_survives_stop(pid_t tid, const struct proc_syscall *in_proc);
