/* Many tasks at once, with an exact count of marked calls. Usage: turmoil WAY COUNT */
#include "probe.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>

static atomic_long handled;

static void *mark(void *unused)
{
	REQUIRE(raw(SYS_chdir, "/mark") == -ENOENT);
	return NULL;
}

static void *spin(void *unused)
{
	for (;;)
		raw(SYS_chdir, "/spin");
}

static void *exec_marker(void *unused)
{
	execl("/proc/self/exe", "turmoil", "threads", "1", NULL);
	return NULL;
}

static void threads(long count, void *(*function)(void *), bool join)
{
	pthread_t *all = calloc(count, sizeof *all);

	for (long i = 0; i < count; i++) {
		int error;

		/* The kernel refuses a new thread while another is in execve. */
		while ((error = pthread_create(&all[i], NULL, function, NULL)) == EAGAIN &&
		       function == exec_marker)
			sched_yield();
		REQUIRE(error == 0);
	}
	for (long i = 0; join && i < count; i++)
		pthread_join(all[i], NULL);
	free(all);
}

static void count_signal(int signal)
{
	handled++;
}

/* Each child is killed wherever it happens to be, as it makes threads and children of its own. */
static void kill_children(long count)
{
	for (long i = 0; i < count; i++) {
		int status;
		pid_t child = fork();

		if (child == 0) {
			threads(2, spin, false);
			while (fork() != 0)
				wait(NULL);
			_exit(0);
		}
		for (long turn = i % 20; turn > 0; turn--)
			sched_yield();
		kill(child, SIGKILL);
		REQUIRE(waitpid(child, &status, 0) == child && WTERMSIG(status) == SIGKILL);
		mark(NULL);
	}
}

int main(int argc, char **argv)
{
	long count = strtol(argv[2], NULL, 10);

	if (strcmp(argv[1], "threads") == 0) {
		threads(count, mark, true);
	} else if (strcmp(argv[1], "kills") == 0) {
		kill_children(count);
	} else if (strcmp(argv[1], "exec") == 0) {
		threads(8, spin, false);
		threads(3, exec_marker, false);
		spin(NULL);
	} else {
		signal(SIGRTMIN, count_signal);
		threads(2, spin, false);
		for (long i = 0; i < count; i++) {
			REQUIRE(kill(getpid(), SIGRTMIN) == 0);
			mark(NULL);
		}
		while (handled < count)
			sched_yield();
	}
	return 0;
}
