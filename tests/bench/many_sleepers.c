/*
 * many_sleepers PROCESSES THREADS COMMAND...: runs COMMAND with our pid in place of its last word,
 * while that many children sleep with that many threads each, and we spin. Writes how long it took
 * to the file "seconds", or with HOLD in the environment, how long the spinning was stopped.
 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static int ready[2], nothing[2];

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void *idle(void *unused)
{
	pthread_mutex_lock(&lock);
	while (write(ready[1], "x", 1) == 1)
		pthread_cond_wait(&never, &lock);
	return unused;
}

static void be_child(long threads)
{
	pthread_t thread;
	char byte;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	close(nothing[1]);
	for (long i = 1; i < threads; i++)
		pthread_create(&thread, NULL, idle, NULL);
	_exit(write(ready[1], "x", 1) != 1 || read(nothing[0], &byte, 1) != 0);
}

/* A gap in which it has slept is a stop, and not a turn of another thread's. */
static double longest_stop_until_end(pid_t command)
{
	double longest = 0, before = now();
	struct rusage usage;
	long sleeps = 0;

	while (waitpid(command, NULL, WNOHANG) == 0) {
		getrusage(RUSAGE_THREAD, &usage);

		double after = now();

		if (sleeps && usage.ru_nvcsw != sleeps && after - before > longest)
			longest = after - before;
		sleeps = usage.ru_nvcsw;
		before = after;
	}
	return longest;
}

int main(int argc, char **argv)
{
	long processes = strtol(argv[1], NULL, 10), threads = strtol(argv[2], NULL, 10);
	char pid[16], byte;

	if (pipe(ready) < 0 || pipe(nothing) < 0)
		return 1;
	for (long i = 0; i < processes; i++) {
		if (fork() == 0)
			be_child(threads);
	}
	for (long i = 0; i < processes * threads && read(ready[0], &byte, 1) == 1; i++)
		continue;
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	snprintf(pid, sizeof pid, "%d", getpid());
	argv[argc - 1] = pid;

	double start = now(), seconds = 0;
	pid_t command = fork();

	if (!command)
		_exit(execv(argv[3], argv + 3));
	if (getenv("HOLD"))
		seconds = longest_stop_until_end(command);
	else if (waitpid(command, NULL, 0) == command)
		seconds = now() - start;

	FILE *file = fopen("seconds", "w");

	return fprintf(file, "%f\n", seconds) < 0 || fclose(file);
}
