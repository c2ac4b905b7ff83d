/* Rings that have records, ordered by the time of their oldest. All zero is an empty queue. */
#pragma once

#include "perf/ring.h"

struct perf_queue {
	struct perf_queue_entry {
		uint64_t time_ns;
		struct perf_ring *ring;
	} * heap;
	size_t count, capacity;
};

void perf_queue_release(struct perf_queue *queue);

/* Adds the ring, unless it is empty or in the queue already. */
void perf_queue_offer(struct perf_queue *queue, struct perf_ring *ring);
/* Takes out the ring with the oldest record. NULL if there is no record up to UNTIL_NS. */
struct perf_ring *perf_queue_next(struct perf_queue *queue, uint64_t until_ns);
void perf_queue_remove(struct perf_queue *queue, struct perf_ring *ring);
