#include "perf/ring.h"

#include "perf/open.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#define WORD sizeof(uint64_t)
/* Room for the PERF_RECORD_LOST that must fit in front of a record. */
#define LOST_RECORD_ROOM 80

/* The fields that come before the time in a sample, and those between it and the CPU. */
#define SAMPLE_BEFORE_TIME (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
#define SAMPLE_BEFORE_CPU                                                                          \
	(SAMPLE_BEFORE_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |               \
	 PERF_SAMPLE_STREAM_ID)
/* Other records end in these. */
#define TRAILER_FROM_CPU (PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define TRAILER_FROM_TIME                                                                          \
	(PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | TRAILER_FROM_CPU)

int perf_ring_open(struct perf_ring *ring, const struct perf_event_attr *wanted, pid_t tid,
		   size_t pages, enum perf_ring_failure *failure)
{
	struct perf_event_attr attr = *wanted;
	size_t page_size = (size_t)getpagesize();
	size_t size = pages * page_size;

	attr.watermark = 1;
	attr.wakeup_watermark = (uint32_t)(size / 4);
	*failure = RING_NOT_OPENED;

	int fd = perf_open(&attr, tid);
	if (fd < 0)
		return fd;

	/* Being writable tells the kernel not to overwrite what we have not read. */
	void *mapping = mmap(NULL, page_size + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (mapping == MAP_FAILED) {
		int error = errno;

		close(fd);
		*failure = RING_NOT_MAPPED;
		return -error;
	}
	*ring = (struct perf_ring){.control = mapping,
				   .data = (const uint8_t *)mapping + page_size,
				   .size = size,
				   .sample_type = attr.sample_type | PERF_SAMPLE_TIME};
	return fd;
}

void perf_ring_close(struct perf_ring *ring)
{
	munmap(ring->control, (size_t)getpagesize() + ring->size);
	ring->control = NULL;
}

/* Records are made of whole words, so a field never wraps. */
static const void *field_at(const struct perf_ring *ring, size_t offset)
{
	return ring->data + ((ring->tail + offset) & (ring->size - 1));
}

static const void *find_field(const struct perf_ring *ring, uint64_t before_in_sample,
			      uint64_t rest_of_trailer)
{
	const struct perf_event_header *header = field_at(ring, 0);
	bool is_sample = header->type == PERF_RECORD_SAMPLE;
	size_t length = WORD * (size_t)__builtin_popcountll(
				       ring->sample_type &
				       (is_sample ? before_in_sample : rest_of_trailer));

	return field_at(ring, is_sample ? sizeof *header + length : header->size - length);
}

uint64_t perf_ring_time(const struct perf_ring *ring)
{
	return *(const uint64_t *)find_field(ring, SAMPLE_BEFORE_TIME, TRAILER_FROM_TIME);
}

static void copy_record(const struct perf_ring *ring, size_t size, struct buffer *copy)
{
	size_t start = ring->tail & (ring->size - 1);
	size_t first_part = min_u64(size, ring->size - start);

	copy->length = 0;
	buffer_add(copy, ring->data + start, first_part);
	buffer_add(copy, ring->data, size - first_part);
}

bool perf_ring_take(struct perf_ring *ring, struct buffer *copy, struct perf_record *record)
{
	struct perf_event_header header = *(const struct perf_event_header *)field_at(ring, 0);
	uint64_t start = ring->tail;

	copy_record(ring, header.size, copy);
	*record = (struct perf_record){
		.type = header.type,
		.misc = header.misc,
		.time_ns = perf_ring_time(ring),
		.body = {(const uint8_t *)copy->data + sizeof header, header.size - sizeof header},
	};
	if (ring->sample_type & PERF_SAMPLE_CPU)
		record->cpu =
			*(const uint32_t *)find_field(ring, SAMPLE_BEFORE_CPU, TRAILER_FROM_CPU);
	if (header.type == PERF_RECORD_LOST)
		record->lost = *(const uint64_t *)field_at(ring, sizeof header + WORD);

	ring->tail += header.size;
	__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);

	/* The kernel tells of a loss only with the next record that fits, which may be much later.
	 */
	uint64_t used = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) - start;
	return used + header.size + LOST_RECORD_ROOM > ring->size;
}
