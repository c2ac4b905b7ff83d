#include "base/background_job.h"

#include "base/clock.h"

#include <signal.h>

static void *run(void *pointer)
{
	struct background_job *job = pointer;

	job->work(job->argument);
	return NULL;
}

void background_job_start(struct background_job *job, void (*work)(void *), void *argument)
{
	sigset_t all;
	sigset_t original;

	*job = (struct background_job){.work = work, .argument = argument};
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &original);
	job->has_thread = pthread_create(&job->thread, NULL, run, job) == 0;
	pthread_sigmask(SIG_SETMASK, &original, NULL);
	if (!job->has_thread)
		work(argument);
}

static int join_by(pthread_t thread, uint64_t deadline)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (deadline == NO_DEADLINE)
		return pthread_join(thread, NULL);
	if (deadline <= now)
		return pthread_tryjoin_np(thread, NULL);

	/* The sanitizers do not know pthread_clockjoin_np. */
	uint64_t end = clock_ns(CLOCK_REALTIME) + (deadline - now);
	return pthread_timedjoin_np(
		thread, NULL,
		&(struct timespec){(time_t)(end / NS_PER_SECOND), (long)(end % NS_PER_SECOND)});
}

bool background_job_await(struct background_job *job, uint64_t deadline)
{
	if (job->has_thread && join_by(job->thread, deadline) == 0)
		job->has_thread = false;
	return !job->has_thread;
}
