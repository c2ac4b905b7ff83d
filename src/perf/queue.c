#include "perf/queue.h"

#include "base/memory.h"

void perf_queue_release(struct perf_queue *queue)
{
	free(queue->heap);
	*queue = (struct perf_queue){0};
}

/* Puts ENTRY where it belongs, starting from the gap at HOLE. */
static void fill_hole(struct perf_queue *queue, size_t hole, struct perf_queue_entry entry)
{
	struct perf_queue_entry *heap = queue->heap;

	for (; hole && heap[(hole - 1) / 2].time_ns > entry.time_ns; hole = (hole - 1) / 2)
		heap[hole] = heap[(hole - 1) / 2];
	for (size_t child; (child = 2 * hole + 1) < queue->count; hole = child) {
		child += child + 1 < queue->count && heap[child + 1].time_ns < heap[child].time_ns;
		if (heap[child].time_ns >= entry.time_ns)
			break;
		heap[hole] = heap[child];
	}
	heap[hole] = entry;
}

static struct perf_ring *remove_at(struct perf_queue *queue, size_t index)
{
	struct perf_ring *ring = queue->heap[index].ring;

	ring->queued = false;
	if (index < --queue->count)
		fill_hole(queue, index, queue->heap[queue->count]);
	return ring;
}

void perf_queue_offer(struct perf_queue *queue, struct perf_ring *ring)
{
	if (ring->queued || perf_ring_is_empty(ring))
		return;
	ring->queued = true;
	queue->heap = array_grow(queue->heap, queue->count, &queue->capacity, sizeof *queue->heap);
	queue->count++;
	fill_hole(queue, queue->count - 1, (struct perf_queue_entry){perf_ring_time(ring), ring});
}

struct perf_ring *perf_queue_next(struct perf_queue *queue, uint64_t until_ns)
{
	return queue->count && queue->heap[0].time_ns <= until_ns ? remove_at(queue, 0) : NULL;
}

void perf_queue_remove(struct perf_queue *queue, struct perf_ring *ring)
{
	for (size_t i = 0; ring->queued && i < queue->count; i++) {
		if (queue->heap[i].ring == ring)
			remove_at(queue, i);
	}
}
