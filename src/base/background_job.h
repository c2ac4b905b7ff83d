/* Work on a thread of its own, for a caller that can wait only so long. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#define NO_DEADLINE UINT64_MAX

struct background_job {
	void (*work)(void *argument);
	void *argument;
	pthread_t thread;
	bool has_thread;
};

/* The thread takes no signals. If none can be had, the work is done at once. JOB must not move. */
void background_job_start(struct background_job *job, void (*work)(void *), void *argument);

/* Returns whether the work was done by DEADLINE, a moment of CLOCK_MONOTONIC. */
bool background_job_await(struct background_job *job, uint64_t deadline);
