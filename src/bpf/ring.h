/* Reads the kernel's ring in place. Unlike libbpf's reader, this one can look ahead, and stop
 * midway. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/buffer.h"
#include "bpf/records.h"

struct ring {
	uint64_t *consumed;
	const uint64_t *produced;
	const uint8_t *data;
	uint64_t position; /* Of the oldest record that has not been taken. */
};

struct ring_record {
	const struct ring_head *head;
	size_t size;
	uint64_t end; /* The position after it. */
};

void ring_open(struct ring *ring, int fd);
void ring_close(struct ring *ring);

static inline uint64_t ring_end(const struct ring *ring)
{
	return __atomic_load_n(ring->produced, __ATOMIC_ACQUIRE);
}

/* The first record from POSITION on that starts before END. Waits if it is being written. */
bool ring_look(const struct ring *ring, uint64_t position, uint64_t end,
	       struct ring_record *record);
/* Gives the room before ring->position back to the kernel. */
void ring_release(struct ring *ring);

struct bytes ring_chunks(const struct ring_record *record);
