/* Two processes, each the first of a pid namespace, share a mutex. One holds it, and one waits. */
#include "probe.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>

int main(void)
{
	struct {
		pthread_mutex_t mutex;
		sem_t is_held;
	} *shared = mmap(NULL, PROBE_PAGE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			 -1, 0);
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutex_init(&shared->mutex, &attributes);
	sem_init(&shared->is_held, true, 0);
	for (int i = 0; i < 2; i++) {
		if (fork() > 0)
			continue;
		REQUIRE(unshare(CLONE_NEWPID) == 0);

		pid_t first = fork();
		if (first > 0)
			dprintf(STDOUT_FILENO, "%s %d\n", i ? "waiter" : "owner", first);
		else if (i == 0 || sem_wait(&shared->is_held) == 0)
			REQUIRE(pthread_mutex_lock(&shared->mutex) == 0 &&
				sem_post(&shared->is_held) == 0);
		break;
	}
	return probe_await();
}
