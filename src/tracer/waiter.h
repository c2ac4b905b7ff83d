/* Waiting for stops: quickly while they come quickly, and at no cost while they do not. */
#ifndef UTRACE_TRACER_WAITER_H
#define UTRACE_TRACER_WAITER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct wait_result {
	pid_t tid;
	int status;
	uint64_t monotonic_ns;
	uint64_t system_ns;
};

struct waiter {
	bool measures_system_time;

	unsigned poll_debt; /* Grows when polling fails, shrinks when it works. */
	uint64_t polls_skipped;

	struct wait_result *results;
	size_t count;
	size_t capacity;
};

void waiter_init(struct waiter *waiter, bool measures_system_time);
void waiter_release(struct waiter *waiter);

/*
 * Fills waiter->results with the stops of up to TASK_COUNT tasks. Returns 0, -EINTR, or -ECHILD if
 * there is nobody to wait for.
 */
int waiter_collect(struct waiter *waiter, size_t task_count);

#endif
