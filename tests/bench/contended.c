/* Usage: contended ITEMS. Producers and consumers on a short queue, which lies on the heap. */
#include <pthread.h>
#include <stdlib.h>

#define PAIRS 4
#define CAPACITY 2

struct queue {
	pthread_mutex_t lock;
	pthread_cond_t has_room, has_items;
	long length, share;
};

static void change(struct queue *queue, long step, pthread_cond_t *awaited, pthread_cond_t *told)
{
	for (long i = 0; i < queue->share; i++) {
		pthread_mutex_lock(&queue->lock);
		while (queue->length + step < 0 || queue->length + step > CAPACITY)
			pthread_cond_wait(awaited, &queue->lock);
		queue->length += step;
		pthread_cond_signal(told);
		pthread_mutex_unlock(&queue->lock);
	}
}

static void *produce(void *argument)
{
	struct queue *queue = argument;

	change(queue, 1, &queue->has_room, &queue->has_items);
	return NULL;
}

static void *consume(void *argument)
{
	struct queue *queue = argument;

	change(queue, -1, &queue->has_items, &queue->has_room);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[2 * PAIRS];

	if (argc != 2)
		return 1;

	struct queue *queue = calloc(1, sizeof *queue);
	queue->share = strtol(argv[1], NULL, 10) / PAIRS;
	for (int i = 0; i < 2 * PAIRS; i++)
		pthread_create(&threads[i], NULL, i % 2 ? produce : consume, queue);
	for (int i = 0; i < 2 * PAIRS; i++)
		pthread_join(threads[i], NULL);
	free(queue);
	return 0;
}
