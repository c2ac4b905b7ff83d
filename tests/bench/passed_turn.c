/* passed_turn ROUNDS: four threads that pass a turn around, each waiting for it every time. */
#include <pthread.h>
#include <stdlib.h>

#define THREADS 4

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed[THREADS];
static long rounds, turn;

static void *take_turns(void *own)
{
	long index = (pthread_cond_t *)own - changed;

	for (long i = 0; i < rounds; i++) {
		pthread_mutex_lock(&lock);
		while (turn != index)
			pthread_cond_wait(own, &lock);
		turn = (index + 1) % THREADS;
		pthread_cond_signal(&changed[turn]);
		pthread_mutex_unlock(&lock);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];

	rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	for (int i = 0; i < THREADS; i++)
		pthread_cond_init(&changed[i], NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, take_turns, &changed[i]);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
