/*
 * hold_gap THREADS COMMAND...: runs the command, in which PID stands for our pid, among that many
 * idle threads. Writes the longest gap that one more, ticking thread has seen to the file
 * "seconds".
 */
#include <pthread.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define TICK_NS 200000

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t started;
static atomic_bool finished;
static double longest_gap;

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void *idle(void *nothing)
{
	pthread_barrier_wait(&started);
	pthread_mutex_lock(&lock);
	while (!finished)
		pthread_cond_wait(&work, &lock);
	return nothing;
}

static void *tick(void *nothing)
{
	for (double last = now(); !finished;) {
		nanosleep(&(struct timespec){.tv_nsec = TICK_NS}, NULL);

		double gap = now() - last;
		longest_gap = gap > longest_gap ? gap : longest_gap;
		last += gap;
	}
	return nothing;
}

int main(int argc, char **argv)
{
	unsigned count = argc > 2 ? (unsigned)strtoul(argv[1], NULL, 10) : 0;
	pthread_t thread;
	pid_t command;
	char pid[16];
	int status;

	if (!count)
		return 2;
	snprintf(pid, sizeof pid, "%d", getpid());
	for (int i = 2; i < argc; i++)
		argv[i] = strcmp(argv[i], "PID") == 0 ? pid : argv[i];
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);

	pthread_barrier_init(&started, NULL, count + 1);
	for (unsigned i = 0; i < count; i++)
		pthread_create(&thread, NULL, idle, NULL);
	pthread_barrier_wait(&started);
	usleep(50000);

	/* The youngest thread, which a tool that goes in order lets go of last. */
	pthread_create(&thread, NULL, tick, NULL);
	if (posix_spawnp(&command, argv[2], NULL, NULL, argv + 2, environ) != 0 ||
	    waitpid(command, &status, 0) < 0 || status != 0)
		return 1;
	finished = true;
	pthread_join(thread, NULL);

	FILE *result = fopen("seconds", "w");
	return !result || fprintf(result, "%f\n", longest_gap) < 0 || fclose(result) != 0;
}
