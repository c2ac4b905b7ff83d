/* Hands io_uring's records to uring/operations.h. */
#include "arch/arch.h"
#include "base/clock.h"
#include "base/memory.h"
#include "bpf/engine.h"

#include <stdlib.h>

void operations_take(struct capture *capture, struct bpf_thread *thread,
		     const struct ring_head *record, struct bytes chunks)
{
	const struct ring_operation *operation = (const struct ring_operation *)record;
	struct event now = capture_event(capture, thread, EVENT_CALL_EXIT, record, chunks);
	struct ring_place place = {operation->ring, operation->request};
	struct completion completion;

	memcpy(&completion, operation->words, sizeof completion);
	if (record->kind == RING_SUBMISSION)
		operations_submit(&capture->operations, now, place, operation->words);
	else
		operations_complete(&capture->operations, now, place, completion);
}

static void free_pieces(void *pieces)
{
	if (pieces)
		buffer_release(pieces);
	free(pieces);
}

/* They count as those of the process's first thread. */
void operations_take_from_worker(struct capture *capture, const struct ring_record *record)
{
	const struct ring_head *head = record->head;
	uint32_t worker = (uint32_t)-head->tid;
	struct bpf_thread *thread = threads_find(&capture->threads, (pid_t)worker);
	struct buffer *pieces = map_get(&capture->worker_pieces, worker);
	struct bytes chunks = ring_chunks(record);

	if (head->kind == RING_PIECE && !pieces)
		map_put(&capture->worker_pieces, worker, pieces = xcalloc(1, sizeof *pieces));
	if (pieces && (head->kind == RING_PIECE || head->flags & RING_HAS_PIECES)) {
		buffer_add(pieces, chunks.data, chunks.length);
		chunks = buffer_bytes(pieces);
	}
	if (head->kind == RING_PIECE)
		return;
	if (thread || (thread = threads_find(&capture->threads, head->pid)))
		operations_take(capture, thread, head, chunks);
	free_pieces(map_remove(&capture->worker_pieces, worker));
}

void operations_take_losses(struct capture *capture)
{
	uint64_t lost = capture->status->lost_operations;

	if (lost != capture->lost_operations)
		operations_miss(&capture->operations,
				publisher_event(capture->publisher, EVENT_LOSS, NO_THREAD,
						arch_host()->native, clock_ns(CLOCK_MONOTONIC)),
				lost - capture->lost_operations);
	capture->lost_operations = lost;
}

void operations_finish(struct capture *capture)
{
	operations_release(&capture->operations);
	map_release(&capture->worker_pieces, free_pieces);
}
