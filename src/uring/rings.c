#include "uring/rings.h"

#include "base/diagnostics.h"
#include "base/files.h"
#include "generated/io_uring.h"
#include "proc/descriptors.h"
#include "proc/entry.h"
#include "proc/maps.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CQE_SIZE 16
#define CQE_F_SKIP 0x20
#define CQE_F_32 0x8000
/* Newer than some headers, which have a reserved field there. */
#define USER_ADDRESS_AT 32

static bool has(const struct uring *ring, uint32_t flags)
{
	return ring->params.flags & flags;
}

static uint32_t read_index(const struct uring *ring, struct source *source, uint32_t offset)
{
	return (uint32_t)source_read_word(source, ring->queues + offset, sizeof(uint32_t));
}

static void say_once(struct uring *ring, pid_t tid, const char *reason)
{
	if (!ring->has_said_so)
		say("operations of an io_uring in %d are missed: %s", tid, reason);
	ring->has_said_so = true;
}

/* Finding it */

void uring_begin(struct uring *ring, struct source *source, remote_ptr params)
{
	source->read(source, params, &ring->params, sizeof ring->params);
	if (has(ring, K_IORING_SETUP_NO_MMAP)) {
		memcpy(&ring->sqes, (char *)&ring->params.sq_off + USER_ADDRESS_AT,
		       sizeof ring->sqes);
		memcpy(&ring->queues, (char *)&ring->params.cq_off + USER_ADDRESS_AT,
		       sizeof ring->queues);
	}
}

/* Returns the size of the entries' mapping. */
static uint64_t find_mappings(struct uring *ring, pid_t tid)
{
	AUTO_BUFFER struct buffer listing = {0};
	AUTO_BUFFER struct buffer name = {0};
	struct region region;
	uint64_t size = 0;

	proc_read(tid, "maps", &listing);
	for (const char *line = buffer_string(&listing); maps_next(&line, &region, &name);) {
		if (region.inode != ring->inode || !strstr(buffer_string(&name), "[io_uring]"))
			continue;
		if (region.offset == IORING_OFF_SQ_RING) {
			ring->queues = region.start;
		} else if (region.offset == IORING_OFF_SQES) {
			ring->sqes = region.start;
			size = region.end - region.start;
		}
	}
	return size;
}

/* The layout is the kernel's, so a ring of our own with the same sizes shows it. */
static bool copy_layout(struct io_uring_params *params, uint32_t sq_entries, uint32_t cq_entries)
{
	*params = (struct io_uring_params){.flags = IORING_SETUP_CQSIZE, .cq_entries = cq_entries};

	AUTO_CLOSE int fd = (int)syscall(SYS_io_uring_setup, sq_entries, params);
	return fd >= 0;
}

static bool adopt(struct uring *ring, const struct event *now, int fd, uint64_t sqes_size)
{
	struct io_uring_params *params = &ring->params;
	AUTO_BUFFER struct buffer info = {0};

	if (!copy_layout(params, 1, 1) ||
	    !copy_layout(params, read_index(ring, now->source, params->sq_off.ring_entries),
			 read_index(ring, now->source, params->cq_off.ring_entries)) ||
	    sqes_size > max_u64((uint64_t)params->sq_entries * SQE_SIZE, (uint64_t)getpagesize()))
		return false;

	const char *poller =
		proc_fd_info(now->tid, fd, &info) ? proc_field(&info, "SqThread") : NULL;
	if (poller && strtol(poller, NULL, 10) >= 0)
		params->flags |= IORING_SETUP_SQPOLL;
	ring->next_submission = read_index(ring, now->source, params->sq_off.head);
	ring->next_completion = read_index(ring, now->source, params->cq_off.tail);
	return true;
}

bool uring_locate(struct uring *ring, const struct event *now, int fd)
{
	if (ring->queues && ring->sqes)
		return true;
	if (ring->has_said_so)
		return false;

	uint64_t size = find_mappings(ring, now->tid);
	if (size && ring->queues && (!ring->predates_attach || adopt(ring, now, fd, size)))
		return true;
	ring->queues = 0;
	/* One that we saw being made may yet be mapped. */
	if (fd >= 0)
		say_once(ring, now->tid,
			 "its queues cannot be read; --no-stop or --fast would show them");
	return false;
}

/* Submissions */

/* Where an old ring has no array, the place of one holds zeros or is not mapped. */
static uint32_t index_of_entry(const struct uring *ring, struct source *source, uint32_t position)
{
	uint32_t slot = position & (ring->params.sq_entries - 1);
	uint32_t array = ring->params.sq_off.array;

	if (has(ring, K_IORING_SETUP_NO_SQARRAY))
		return slot;

	uint32_t index = read_index(ring, source, array + slot * (uint32_t)sizeof index);
	if (!ring->predates_attach || index)
		return index;
	return source_read_word(source, ring->sqes + (uint64_t)slot * SQE_SIZE, sizeof(uint64_t)) &&
			       !read_index(ring, source,
					   array + (slot ^ 1) * (uint32_t)sizeof index)
		       ? slot
		       : 0;
}

static void take_submissions(struct uring *ring, struct operations *operations,
			     const struct event *now, uint32_t head, uint32_t to_submit)
{
	uint32_t waiting = has(ring, K_IORING_SETUP_SQ_REWIND)
				   ? to_submit
				   : read_index(ring, now->source, ring->params.sq_off.tail) - head;
	uint32_t count = (uint32_t)min_u64(min_u64(waiting, to_submit), ring->params.sq_entries);
	uint64_t size = has(ring, K_IORING_SETUP_SQE128) ? 2 * SQE_SIZE : SQE_SIZE;
	uint64_t sqe[SQE_SIZE / 8];

	for (; ring->next_submission - head < count; ring->next_submission++) {
		uint32_t index = index_of_entry(ring, now->source, ring->next_submission);

		if (index >= ring->params.sq_entries ||
		    !source_read_all(now->source, ring->sqes + index * size, sqe, sizeof sqe)) {
			operations_miss(operations, *now, 1);
			continue;
		}
		operations_submit(operations, *now, (struct ring_place){ring->inode, 0}, sqe);
		ring->next_submission += has(ring, K_IORING_SETUP_SQE_MIXED) &&
					 ((uint8_t)sqe[0] == K_IORING_OP_NOP128 ||
					  (uint8_t)sqe[0] == K_IORING_OP_URING_CMD128);
	}
}

/* Completions */

static void take_completions(struct uring *ring, struct operations *operations,
			     const struct event *now)
{
	uint32_t entries = ring->params.cq_entries;
	uint32_t tail = read_index(ring, now->source, ring->params.cq_off.tail);
	uint64_t size = has(ring, K_IORING_SETUP_CQE32) ? 2 * CQE_SIZE : CQE_SIZE;
	struct completion completion;

	if (tail - ring->next_completion > entries) {
		if ((int32_t)(tail - ring->next_completion) > 0)
			say_once(ring, now->tid,
				 "results were overwritten before they could be read");
		ring->next_completion = tail;
	}
	while ((int32_t)(tail - ring->next_completion) > 0) {
		uint32_t head = read_index(ring, now->source, ring->params.cq_off.head);
		uint32_t position = ring->next_completion++;
		struct event event = *now;

		if (!source_read_all(now->source,
				     ring->queues + ring->params.cq_off.cqes +
					     (position & (entries - 1)) * size,
				     &completion, sizeof completion))
			return;
		ring->next_completion +=
			has(ring, K_IORING_SETUP_CQE_MIXED) && completion.flags & CQE_F_32;
		/* The program may have used the buffers of one that it has taken. */
		if ((int32_t)(head - position) > 0)
			event.source = &empty_source;
		if (!(completion.flags & CQE_F_SKIP))
			operations_complete(operations, event, (struct ring_place){ring->inode, 0},
					    completion);
	}
}

void uring_look(struct uring *ring, struct operations *operations, const struct event *now,
		uint32_t to_submit)
{
	uint32_t head;

	if (!source_read_all(now->source, ring->queues + ring->params.sq_off.head, &head,
			     sizeof head))
		return;
	take_completions(ring, operations, now);
	if (has(ring, K_IORING_SETUP_SQ_REWIND))
		ring->next_submission = head = 0;
	if (has(ring, IORING_SETUP_SQPOLL)) {
		say_once(
			ring, now->tid,
			"a kernel thread takes them (SQPOLL); --no-stop or --fast would show them");
		to_submit = 0;
	}
	if ((int32_t)(head - ring->next_submission) > 0) {
		operations_miss(operations, *now, head - ring->next_submission);
		ring->next_submission = head;
	}
	if (to_submit)
		take_submissions(ring, operations, now, head, to_submit);
}
