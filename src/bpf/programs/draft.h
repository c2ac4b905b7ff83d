/*
 * Putting records together and into the ring.
 *
 * The fuller the ring, the less is let in. Entries and captured bytes stop first, so that there is
 * always room for the exits of the calls that are shown, and for the ends of threads.
 */
#pragma once

#include "bpf/programs/state.h"

#define EIGHTHS(count) ((uint64_t)RING_SIZE / 8 * (count))
#define FILL_TO_WAKE EIGHTHS(1)
#define FILL_TO_BRAKE EIGHTHS(3)
#define FILL_TO_BRAKE_HARD EIGHTHS(5)
#define FILL_FOR_CONTENTS EIGHTHS(6)
#define FILL_FOR_LIVES EIGHTHS(7)
#define FILL_FOR_EXITS EIGHTHS(8)

/* Of one entry or exit, so that a hook stays short. */
#define CAPTURE_LIMIT (2U << 20)

static __always_inline uint64_t ring_fill(void)
{
	return bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA);
}

/* A wake-up costs more than a record, so the reader mostly comes by itself. */
static __always_inline uint64_t wakeup_flags(bool is_urgent)
{
	if (!is_urgent || !status.reader_sleeps)
		return BPF_RB_NO_WAKEUP;
	status.reader_sleeps = false;
	return BPF_RB_FORCE_WAKEUP;
}

static __always_inline struct ring_head
head_for(const struct task_state *state, enum ring_record_kind kind, size_t size, uint64_t time_ns)
{
	return (struct ring_head){.kind = kind,
				  .abi = state->abi,
				  .chunks_at = (uint8_t)size,
				  .flags = state->task_flags,
				  .serial = state->serial,
				  .tid = state->tid,
				  .pid = state->pid,
				  .time_ns = time_ns};
}

static __always_inline void draft_begin(struct task_state *state, enum ring_record_kind kind,
					size_t size, uint64_t time_ns)
{
	state->serial++;
	state->head = head_for(state, kind, size, time_ns);
	state->used = (uint32_t)size;
	state->sent = 0;
	state->has_cwd = state->is_spoiled = false;
}

static __always_inline bool output_draft(struct task_state *state, bool is_urgent)
{
	uint64_t size = state->used;

	PIN(size);
	return size <= DRAFT_SIZE &&
	       bpf_ringbuf_output(&ring, state->draft, size, wakeup_flags(is_urgent)) == 0;
}

static __always_inline bool admits_piece(struct task_state *state, uint32_t size)
{
	state->is_spoiled |= ring_fill() > FILL_FOR_CONTENTS;
	state->sent += size;
	state->head.flags |= RING_HAS_PIECES;
	return !state->is_spoiled;
}

__noinline int send_piece(struct task_state *state)
{
	if (!state)
		return 0;

	uint8_t kind = state->head.kind;

	state->head.kind = RING_PIECE;
	state->is_spoiled |= !admits_piece(state, state->used) || !output_draft(state, false);
	state->head.kind = kind;
	state->used = state->head.chunks_at;
	return 0;
}

/* It has CHUNK_ROOM bytes after it, and is part of the draft only after chunk_end. */
static __always_inline struct chunk *chunk_begin(struct task_state *state, enum chunk_kind kind,
						 uint64_t key)
{
	if (state->used > DRAFT_FULL)
		send_piece(state);

	uint64_t offset = state->used;

	PIN(offset);
	if (offset > DRAFT_FULL)
		offset = DRAFT_FULL;

	struct chunk *chunk = (struct chunk *)(state->draft + (offset & ~7UL));

	*chunk = (struct chunk){.kind = kind, .is_retry = state->is_retrying, .key = key};
	return chunk;
}

static __always_inline void chunk_end(struct task_state *state, struct chunk *chunk,
				      uint32_t length)
{
	chunk->length = length;
	state->used += (uint32_t)CHUNK_SIZE(length);
}

static __always_inline void note_incomplete(struct task_state *state)
{
	state->head.flags |= RING_INCOMPLETE;
	state->needs_stop = true;
}

/* Leaves the draft with no chunks. */
static __always_inline void draft_strip(struct task_state *state)
{
	state->used = state->head.chunks_at;
	state->head.flags &= ~RING_HAS_PIECES;
	state->is_spoiled = false;
	state->name[0] = 0;
	note_incomplete(state);
}

static __always_inline void add_name(struct task_state *state, const struct task_struct *task)
{
	const uint64_t *name = (const uint64_t *)task->comm;

	if (name[0] == state->name[0] && name[1] == state->name[1])
		return;

	struct chunk *chunk = chunk_begin(state, CHUNK_NAME, 0);
	uint64_t *copy = (uint64_t *)(chunk + 1);

	copy[0] = state->name[0] = name[0];
	copy[1] = state->name[1] = name[1];
	chunk_end(state, chunk, TASK_NAME_SIZE);
}

/* Marks the place in the thread's records. False if there is no room. */
__noinline int report_losses(struct task_state *state)
{
	if (!state)
		return false;

	struct ring_loss loss = {head_for(state, RING_LOSS, sizeof loss, bpf_ktime_get_ns()),
				 state->lost_calls, state->lost_signals};

	if (bpf_ringbuf_output(&ring, &loss, sizeof loss, BPF_RB_NO_WAKEUP) != 0)
		return false;
	state->lost_calls = 0;
	__sync_fetch_and_add(&state->lost_signals, -loss.signals);
	return true;
}

/* False if it is dropped, because the ring is fuller than FILL_LIMIT. */
__noinline int draft_send(struct task_state *state, uint64_t fill_limit)
{
	uint64_t fill = ring_fill();

	if (!state)
		return false;
	if (state->is_spoiled ||
	    (fill > FILL_FOR_CONTENTS &&
	     state->used > state->head.chunks_at + CHUNK_SIZE(SAVED_REGISTERS_SIZE)))
		draft_strip(state);

	bool is_urgent =
		fill > FILL_TO_WAKE || (settings.has_locks && state->head.kind == RING_ENTRY);

	if (fill <= fill_limit &&
	    (!(state->lost_calls | state->lost_signals) || report_losses(state)) &&
	    output_draft(state, is_urgent)) {
		state->task_flags &= ~RING_LOST_MAPPINGS;
		return true;
	}
	state->name[0] = 0;
	return false;
}
