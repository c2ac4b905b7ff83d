/*
 * Usage: thread_loops BUSY IDLE CALLS [fair]
 * BUSY threads share CALLS getppid calls, while IDLE threads stay blocked. With "fair", it fails if
 * a busy thread was starved: if it made less than a tenth of its even share.
 */
#include "probe.h"

#include <pthread.h>
#include <stdatomic.h>

#define STACK_SIZE 65536

static atomic_long calls_left;
static pthread_barrier_t all_started;

static void *stay_blocked(void *unused)
{
	pause();
	return unused;
}

static void *make_calls(void *count)
{
	pthread_barrier_wait(&all_started);
	for (; calls_left-- > 0; ++*(long *)count)
		getppid();
	return NULL;
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 4 || argc == 5);
	long busy = atol(argv[1]), idle = atol(argv[2]), calls = atol(argv[3]);
	pthread_t *threads = calloc(busy, sizeof *threads), sleeper;
	long *counts = calloc(busy, sizeof *counts);
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, STACK_SIZE);
	pthread_barrier_init(&all_started, NULL, busy + 1);
	calls_left = calls;
	for (long i = 0; i < idle; i++) {
		/* The busy ones stand in the middle of the kernel's list of tracees. */
		for (long j = 0; i == idle / 2 && j < busy; j++)
			REQUIRE(pthread_create(&threads[j], &small, make_calls, &counts[j]) == 0);
		REQUIRE(pthread_create(&sleeper, &small, stay_blocked, NULL) == 0);
	}
	for (long j = 0; !idle && j < busy; j++)
		REQUIRE(pthread_create(&threads[j], &small, make_calls, &counts[j]) == 0);
	pthread_barrier_wait(&all_started);
	for (long j = 0; j < busy; j++) {
		pthread_join(threads[j], NULL);
		REQUIRE(argc == 4 || counts[j] >= calls / busy / 10);
	}
	return 0;
}
