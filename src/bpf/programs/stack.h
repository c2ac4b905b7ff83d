/* A thread's registers and a copy of its stack, for utrace to unwind. */
#pragma once

#include "bpf/programs/interpreter.h"

#define WHOLE_STACK_LIMIT (256U << 10)
#define PARTIAL_STACK_SIZE (16U << 10)

/* The pids of processes whose frames are in their heaps, which can be read only at a stop. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, 65536);
	__type(key, int32_t);
	__type(value, uint8_t);
} interpreters SEC(".maps");

static __always_inline void add_registers(struct task_state *state, struct task_struct *task)
{
	struct chunk *chunk = chunk_begin(state, CHUNK_REGISTERS, thread_pointer_of(task));

	bpf_probe_read_kernel(chunk + 1, SAVED_REGISTERS_SIZE, registers_of(task));
	chunk_end(state, chunk, SAVED_REGISTERS_SIZE);
}

/* The first thread's stack begins where the kernel says, and any other's below its descriptor. */
static __always_inline void add_stack(struct task_state *state)
{
	struct task_struct *task = CURRENT_TASK;
	uint64_t pointer = stack_pointer_of(registers_of(task));
	uint64_t size = task->mm->start_stack + sizeof(uint64_t) - pointer;
	int32_t pid = state->pid;

	if (size > WHOLE_STACK_LIMIT)
		size = thread_pointer_of(task) - pointer;
	if (size > WHOLE_STACK_LIMIT) {
		size = PARTIAL_STACK_SIZE;
		note_incomplete(state);
	}
	if (settings.brakes && bpf_map_lookup_elem(&interpreters, &pid))
		note_incomplete(state);
	if (task->signal->nr_threads > 1)
		state->head.flags |= RING_HAS_SIBLINGS;
	add_registers(state, task);
	add_memory(state, pointer, size, COPY_STACK, FIRST_FREE_REGISTER);
	run_plan(state, 0);
}
