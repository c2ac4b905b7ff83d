/* The ring into which the kernel writes one event's records. */
#pragma once

#include "base/buffer.h"

#include <linux/perf_event.h>
#include <sys/types.h>

struct perf_record {
	uint32_t type; /* PERF_RECORD_ */
	uint16_t misc;
	uint64_t time_ns;
	uint32_t cpu;      /* With PERF_SAMPLE_CPU. */
	uint64_t lost;     /* Of a PERF_RECORD_LOST. */
	struct bytes body; /* All that follows the header, aligned to 8 bytes. */
};

struct perf_ring {
	struct perf_event_mmap_page *control; /* NULL unless it is open. */
	const uint8_t *data;
	size_t size;
	uint64_t tail;
	uint64_t sample_type;
	bool queued; /* See queue.h. */
};

enum perf_ring_failure {
	RING_NOT_OPENED,
	RING_NOT_MAPPED, /* EPERM means that locked memory has run out. */
};

/*
 * Opens WANTED as perf_open does, with a ring of PAGES, a power of two. Returns the event's fd,
 * which polls as readable when the ring is a quarter full and may be closed at any time, or a
 * negative errno value.
 */
int perf_ring_open(struct perf_ring *ring, const struct perf_event_attr *wanted, pid_t tid,
		   size_t pages, enum perf_ring_failure *failure);
void perf_ring_close(struct perf_ring *ring);

static inline bool perf_ring_is_empty(const struct perf_ring *ring)
{
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) == ring->tail;
}

/* The rest are about the oldest record of a ring that is not empty. */

uint64_t perf_ring_time(const struct perf_ring *ring);
/* Copies it out and frees its room. RECORD points into COPY. True if the ring had filled up. */
bool perf_ring_take(struct perf_ring *ring, struct buffer *copy, struct perf_record *record);
