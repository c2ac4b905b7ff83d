/*
 * Threads that contend in earnest, so that locks change while they are being looked at. Prints
 * "ADDRESS SIZE KIND" for each lock.
 */
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define THREAD_COUNT 4
#define ROUNDS 60

static const struct timespec far_off = {.tv_sec = 0x7fff0000};
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condvar = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static pthread_barrier_t barrier;
static sem_t semaphore;
static long turn;

static void take_turn(long number)
{
	pthread_mutex_timedlock(&mutex, &far_off);
	while (turn % THREAD_COUNT != number)
		pthread_cond_wait(&condvar, &mutex);
	turn++;
	pthread_cond_broadcast(&condvar);
	sched_yield();
	pthread_mutex_unlock(&mutex);
}

static void *contend(void *number)
{
	for (long round = 0; round < ROUNDS; round++) {
		take_turn(*(long *)number);
		pthread_barrier_wait(&barrier);
		if ((round + *(long *)number) % 2)
			pthread_rwlock_wrlock(&rwlock);
		else
			pthread_rwlock_rdlock(&rwlock);
		sched_yield();
		pthread_rwlock_unlock(&rwlock);
		sem_wait(&semaphore);
		sched_yield();
		sem_post(&semaphore);
	}
	return NULL;
}

#define DESCRIBE(lock) printf("%lu %zu %s\n", (unsigned long)&(lock), sizeof(lock), #lock)

int main(void)
{
	pthread_t threads[THREAD_COUNT];
	long numbers[THREAD_COUNT];

	pthread_barrier_init(&barrier, NULL, THREAD_COUNT);
	sem_init(&semaphore, 0, 1);
	for (long i = 0; i < THREAD_COUNT; i++) {
		numbers[i] = i;
		pthread_create(&threads[i], NULL, contend, &numbers[i]);
	}
	for (long i = 0; i < THREAD_COUNT; i++)
		pthread_join(threads[i], NULL);
	DESCRIBE(mutex);
	DESCRIBE(condvar);
	DESCRIBE(rwlock);
	DESCRIBE(barrier);
	DESCRIBE(semaphore);
	return 0;
}
