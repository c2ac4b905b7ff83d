/*
 * Waiting for work that a file server, as of NFS or FUSE, may never answer.
 *
 * A fixed deadline would give up on a worker that only lacks a CPU. So a worker has stalled when it
 * has slept for a while without waking once, or has slept too much in all. What it was at is then
 * avoided for some time, so that the program is not held up again at each call.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct awaited_work {
	/* True once it is done. Waits for at most that long. */
	bool (*ends_within)(struct awaited_work *work, uint64_t ns);
	_Atomic pid_t worker; /* 0 until it has started. */
	bool is_process;      /* Any thread of the worker may be the one at work. */
	uint64_t place;       /* What can stall, such as a device. */
};

/* False if it has stalled. */
bool stall_await(struct awaited_work *work);
bool stall_is_recent(uint64_t place);
