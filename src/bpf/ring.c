#include "bpf/ring.h"

#include <errno.h>
#include <linux/bpf.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/diagnostics.h"
#include "bpf/control.h"

/* The data is mapped twice in a row, so that no record wraps. */
static size_t readable_size(void)
{
	return (size_t)getpagesize() + 2 * (size_t)RING_SIZE;
}

static void *map(int fd, size_t size, int protection, off_t offset)
{
	void *pages = mmap(NULL, size, protection, MAP_SHARED, fd, offset);

	/* A helper process must not keep the ring alive. */
	if (pages == MAP_FAILED || madvise(pages, size, MADV_DONTFORK) < 0)
		die_error(errno, "cannot map the BPF ring");
	return pages;
}

void ring_open(struct ring *ring, int fd)
{
	ring->consumed = map(fd, (size_t)getpagesize(), PROT_READ | PROT_WRITE, 0);
	ring->produced = map(fd, readable_size(), PROT_READ, getpagesize());
	ring->data = (const uint8_t *)ring->produced + getpagesize();
	ring->position = *ring->consumed;
}

void ring_close(struct ring *ring)
{
	munmap(ring->consumed, (size_t)getpagesize());
	munmap((void *)ring->produced, readable_size());
}

bool ring_look(const struct ring *ring, uint64_t position, uint64_t end, struct ring_record *record)
{
	while (position < end) {
		const uint8_t *start = ring->data + position % RING_SIZE;
		uint32_t word = __atomic_load_n((const uint32_t *)start, __ATOMIC_ACQUIRE);
		uint32_t size = word & ~(uint32_t)(BPF_RINGBUF_BUSY_BIT | BPF_RINGBUF_DISCARD_BIT);

		if (word & BPF_RINGBUF_BUSY_BIT) {
			sched_yield();
			continue;
		}
		position += BPF_RINGBUF_HDR_SZ + ((size + 7) & ~7U);
		*record = (struct ring_record){(const void *)(start + BPF_RINGBUF_HDR_SZ), size,
					       position};
		if (!(word & BPF_RINGBUF_DISCARD_BIT))
			return true;
	}
	record->end = position;
	return false;
}

void ring_release(struct ring *ring)
{
	__atomic_store_n(ring->consumed, ring->position, __ATOMIC_RELEASE);
}

struct bytes ring_chunks(const struct ring_record *record)
{
	const uint8_t *start = (const uint8_t *)record->head + record->head->chunks_at;

	return (struct bytes){start, record->head->flags & RING_ONE_CHUNK
					     ? CHUNK_SIZE(((const struct chunk *)start)->length)
					     : record->size - record->head->chunks_at};
}
