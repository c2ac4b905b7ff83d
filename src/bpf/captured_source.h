/*
 * The source for an event of the BPF engine: what was captured with it.
 *
 * A hook cannot wait for a page, so a record may be incomplete. What it lacks is then taken from
 * the first of these that is sure to have the bytes as they were:
 *
 * - the file or the zeros that an untouched page would be filled with;
 * - the second try at the call's exit, unless the call has written there;
 * - the process, while the thread is still in its call or is stopped after it.
 *
 * Otherwise the read counts as a miss, and the value is shown as not captured.
 */
#pragma once

#include "arch/arch.h"
#include "bpf/kernel_frames.h"
#include "bpf/mapped_bytes.h"
#include "bpf/ring.h"
#include "bpf/threads.h"
#include "event/block_cache.h"

/* What the thread did after an entry, as far as the ring has it. */
struct sequel {
	uint64_t position; /* How far the ring has been searched. */
	bool is_found;
	bool is_exit, has_failed, stops;
	struct buffer pieces;
	struct chunks chunks;
};

struct captured_source {
	struct source source;
	struct source for_unwinder;
	struct source with_live_memory; /* It also reads what the process holds by now. */
	const struct ring *ring;
	struct thread_table *threads;
	struct kernel_frames *kernel_frames; /* NULL unless they are shown. */

	struct bpf_thread *thread;
	const struct ring_head *record; /* May be NULL. */
	struct chunks chunks;
	uint64_t realtime_ns;
	struct sequel sequel;

	struct source beyond_copy;
	struct block_cache heap; /* For the unwinder. */
	struct mapped_bytes files;
	struct buffer fact;
	struct stack stack;
	struct buffer frames;
	bool wanted_more_stack;
};

void captured_source_init(struct captured_source *captured, const struct ring *ring,
			  struct thread_table *threads, struct kernel_frames *kernel_frames);
void captured_source_release(struct captured_source *captured);
void captured_source_rest(struct captured_source *captured);

static inline void captured_source_aim(struct captured_source *captured, struct bpf_thread *thread,
				       const struct ring_head *record, struct bytes chunks,
				       uint64_t realtime_ns)
{
	captured->thread = thread;
	captured->record = record;
	captured->chunks = (struct chunks){chunks, 0};
	captured->realtime_ns = realtime_ns;
	captured->sequel.position = 0;
	captured->stack.count = 0;
}

/* False if they were not captured. */
bool captured_source_registers(const struct captured_source *captured,
			       struct unwind_registers *registers);

/* Between captured_source.c and captured_stack.c. */
/* How much of the range's start the record has. */
size_t captured_source_copy(struct captured_source *captured, remote_ptr address, void *into,
			    size_t length);
/* Reads from the process, if it is still as it was at the event. */
size_t captured_source_read_live(struct captured_source *captured, remote_ptr address, void *into,
				 size_t length);
size_t captured_stack_read(struct source *for_unwinder, remote_ptr address, void *into,
			   size_t length);
const struct stack *captured_stack_unwind(struct source *source);
