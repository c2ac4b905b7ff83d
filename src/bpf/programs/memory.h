/* Copying the program's memory. A hook cannot wait for a page, so it says what is there instead. */
#pragma once

#include "bpf/programs/regions.h"

enum copy_mode {
	COPY_BYTES,
	COPY_STRING,
	COPY_STACK, /* A page that is not present holds no frame. */
};

#define PIECE_OVERHEAD (sizeof(struct ring_head) + sizeof(struct chunk))

/* Straight into the ring, which lends room only in sizes that are constant. */
static __always_inline bool copy_to_ring(struct task_state *state, uint64_t length, uint32_t room)
{
	struct ring_head *head = admits_piece(state, room)
					 ? bpf_ringbuf_reserve(&ring, PIECE_OVERHEAD + room, 0)
					 : NULL;

	if (!head) {
		state->is_spoiled = true;
		return true;
	}

	struct chunk *chunk = (struct chunk *)(head + 1);

	PIN(length);
	if (length > room ||
	    bpf_probe_read_user(chunk + 1, (uint32_t)length, (const void *)state->address) != 0) {
		bpf_ringbuf_discard(head, BPF_RB_NO_WAKEUP);
		return false;
	}
	*head = head_for(state, RING_PIECE, sizeof *head, state->head.time_ns);
	head->flags |= RING_ONE_CHUNK;
	*chunk = (struct chunk){CHUNK_MEMORY, state->is_retrying, (uint32_t)length, state->address};
	bpf_ringbuf_submit(head, BPF_RB_NO_WAKEUP);
	return true;
}

/* LENGTH is at most a page. False if it cannot all be read. */
__noinline int copy_bytes(struct task_state *state, uint64_t length)
{
	if (!state)
		return false;
	if (length > SMALLEST_PAGE / 2)
		return copy_to_ring(state, length, SMALLEST_PAGE);
	if (length > CHUNK_ROOM)
		return copy_to_ring(state, length, SMALLEST_PAGE / 2);

	struct chunk *chunk = chunk_begin(state, CHUNK_MEMORY, state->address);

	PIN(length);
	if (length > CHUNK_ROOM ||
	    bpf_probe_read_user(chunk + 1, (uint32_t)length, (const void *)state->address) != 0)
		return false;
	chunk_end(state, chunk, (uint32_t)length);
	return true;
}

/* Returns how far it has come, or 0 if that failed. At a NUL, nothing remains after that. */
static __always_inline uint64_t copy_string(struct task_state *state)
{
	struct chunk *chunk = chunk_begin(state, CHUNK_MEMORY, state->address);
	uint64_t wanted = state->remaining;

	PIN(wanted);
	if (wanted > CHUNK_ROOM)
		wanted = CHUNK_ROOM;

	/* The helper overwrites the last byte with a NUL, so it is asked for one more. */
	long size = bpf_probe_read_user_str(chunk + 1, (uint32_t)wanted + 1,
					    (const void *)state->address);

	if (size <= 0)
		return 0;
	if ((uint64_t)size <= wanted) {
		chunk->kind = CHUNK_STRING;
		state->remaining = wanted = (uint64_t)size;
	}
	chunk_end(state, chunk, (uint32_t)wanted);
	return wanted;
}

/* Returns whether to go on with the next page. */
static __always_inline bool explain_gap(struct task_state *state)
{
	if (add_region(state, CHUNK_COLD, state->address, 0)) {
		state->head.flags |= RING_INCOMPLETE;
		return true;
	}
	chunk_end(state, chunk_begin(state, CHUNK_FAULT, state->address), 0);
	return false;
}

/* Returns how much more is not known to be unreadable, or 0 if the copy must end. */
__noinline int copy_some(struct task_state *state)
{
	if (!state)
		return 0;

	uint64_t length = state->remaining < SMALLEST_PAGE ? state->remaining : SMALLEST_PAGE;
	uint64_t in_page = SMALLEST_PAGE - state->address % SMALLEST_PAGE;

	if (state->sent > CAPTURE_LIMIT || state->is_spoiled) {
		note_incomplete(state);
		return 0;
	}

	uint64_t done = state->copy_mode == COPY_STRING ? copy_string(state)
			: copy_bytes(state, length)     ? length
							: 0;

	if (!done) {
		done = length < in_page ? length : in_page;
		if (!copy_bytes(state, done) && state->copy_mode != COPY_STACK &&
		    !explain_gap(state))
			return 0;
	}
	state->address += done;
	state->remaining -= done;
	return (int)done;
}

/* The interpreter's loop does the copying, and adds the bytes up in register TALLY. */
static __always_inline void add_memory(struct task_state *state, uint64_t address, uint64_t length,
				       enum copy_mode mode, uint8_t tally)
{
	state->address = address;
	state->remaining = address ? length : 0;
	state->copy_mode = mode;
	state->copy_tally = tally;
}
