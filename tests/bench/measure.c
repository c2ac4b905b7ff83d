/*
 * Usage: measure REPORT COMMAND...
 * Writes "SECONDS CPU_SECONDS KIB" to REPORT: the time until COMMAND ends, the CPU time of it and
 * all its descendants, and the peak memory of the largest of them.
 *
 * Python cannot do this: a child's peak starts at the size of the parent that forked it.
 */
#include "probe.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double seconds_in(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
	REQUIRE(argc >= 3);
	/* A process counts once it is reaped, so we adopt those that their parents leave. */
	REQUIRE(prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0);

	double start = now();
	pid_t pid = fork();
	int status;

	REQUIRE(pid >= 0);
	if (pid == 0)
		REQUIRE(execvp(argv[2], argv + 2) == 0);
	REQUIRE(waitpid(pid, &status, 0) == pid);

	double seconds = now() - start;
	struct rusage usage;

	while (wait(NULL) > 0)
		;
	REQUIRE(getrusage(RUSAGE_CHILDREN, &usage) == 0);

	FILE *report = fopen(argv[1], "w");

	REQUIRE(report);
	fprintf(report, "%.6f %.6f %ld\n", seconds,
		seconds_in(usage.ru_utime) + seconds_in(usage.ru_stime), usage.ru_maxrss);
	REQUIRE(fclose(report) == 0);
	return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}
