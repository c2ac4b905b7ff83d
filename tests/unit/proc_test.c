#include "unit.h"

#include "base/memory.h"
#include "proc/threads.h"

#include <pthread.h>
#include <unistd.h>

#define LEAVER_COUNT 16

static pthread_barrier_t all_started, may_end;
static pid_t stayer_tid;

static void *leave(void *unused)
{
	pthread_barrier_wait(&all_started);
	return unused;
}

static void *stay(void *unused)
{
	stayer_tid = gettid();
	pthread_barrier_wait(&all_started);
	pthread_barrier_wait(&may_end);
	return unused;
}

/* Returns the number of threads. */
static size_t expect_stayer_in_list(void)
{
	AUTO_FREE pid_t *tids = proc_list_threads(getpid());
	bool found = false;
	size_t count = 0;

	for (; tids[count]; count++)
		found |= tids[count] == stayer_tid;
	ck_assert(found);
	return count;
}

TEST(a_thread_is_listed_while_older_ones_end)
{
	pthread_barrier_init(&all_started, NULL, LEAVER_COUNT + 2);
	pthread_barrier_init(&may_end, NULL, 2);
	for (int round = 0; round < 500; round++) {
		pthread_t thread;

		for (int i = 0; i < LEAVER_COUNT; i++) {
			ck_assert_int_eq(pthread_create(&thread, NULL, leave, NULL), 0);
			pthread_detach(thread);
		}
		ck_assert_int_eq(pthread_create(&thread, NULL, stay, NULL), 0);
		pthread_barrier_wait(&all_started);
		while (expect_stayer_in_list() > 2)
			continue;
		pthread_barrier_wait(&may_end);
		pthread_join(thread, NULL);
	}
}
