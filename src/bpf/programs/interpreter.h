/* Runs a capture plan: see bpf/plan.h. */
#pragma once

#include "bpf/programs/files.h"
#include "bpf/programs/memory.h"

/* A few milliseconds. */
#define STEPS_OF_PLAN_LIMIT 65536
/* A path that takes more is too long to be shown. */
#define STEPS_OF_PATH_LIMIT 8192

/* As in abi/storage.h. */
#define STORAGE_SIZE_MASK 0x0f
#define STORAGE_SIGNED 0x10
#define STORAGE_BIG_ENDIAN 0x20

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, PLAN_STEP_LIMIT);
	__type(key, uint32_t);
	__type(value, struct plan_step);
} steps SEC(".maps");

static __always_inline uint64_t convert(uint16_t storage, uint64_t value)
{
	uint64_t unused_bits = (64 - 8 * (storage & STORAGE_SIZE_MASK)) & 63;

	value <<= unused_bits;
	return storage & STORAGE_SIGNED ? (uint64_t)((int64_t)value >> unused_bits)
					: value >> unused_bits;
}

static __always_inline uint64_t load(uint16_t storage, uint64_t address, int64_t room)
{
	uint64_t size = storage & STORAGE_SIZE_MASK;
	uint64_t present = (uint64_t)room < size ? (uint64_t)room : size;
	uint64_t value = 0;

	PIN(present);
	if (!address || room <= 0 || present > sizeof value)
		return 0;
	bpf_probe_read_user(&value, (uint32_t)present, (const void *)address);
	if (storage & STORAGE_BIG_ENDIAN)
		value = __builtin_bswap64(value) >> ((64 - 8 * size) & 63);
	return convert(storage, value);
}

/* A descriptor may be another one by the exit, so only memory is tried again. */
static __always_inline uint64_t capture(struct task_state *state, const struct plan_step *step,
					uint64_t a, uint64_t b)
{
	switch (step->kind) {
	case STEP_BYTES:
	case STEP_STRING:
		add_memory(state, a, b, step->kind == STEP_STRING ? COPY_STRING : COPY_BYTES,
			   step->result_register);
		return 0;
	case STEP_DESCRIPTOR:
		if (!state->is_retrying && ((int32_t)a >= 0 || b))
			add_descriptor(state, (int32_t)a, settings.describes_files);
		return 0;
	case STEP_NETLINK:
		if (!is_netlink_socket((int32_t)a))
			return false;
		if (!state->is_retrying)
			add_descriptor(state, (int32_t)a, true);
		return true;
	case STEP_REGION:
		if (settings.tracks_mappings)
			add_region(state, CHUNK_REGION, a, b);
		return 0;
	default:
		note_incomplete(state);
		return 0;
	}
}

static __always_inline bool jumps(uint8_t kind, uint64_t a, uint64_t b)
{
	return kind == STEP_JUMP_UNLESS_LESS ? a >= b : (a == b) == (kind == STEP_JUMP_IF_EQUAL);
}

static __always_inline void take_step(struct task_state *state)
{
	uint32_t index = state->step; /* Linux 6.1 wants a key on the stack. */
	const struct plan_step *step = bpf_map_lookup_elem(&steps, &index);

	if (!step)
		return;

	uint64_t a = state->registers[step->a_register % PLAN_REGISTER_LIMIT] + step->a;
	uint64_t b = state->registers[step->b_register % PLAN_REGISTER_LIMIT] + step->b;
	uint64_t *result = &state->registers[step->result_register % PLAN_REGISTER_LIMIT];
	uint8_t kind = step->kind;

	state->step = step->next;
	if (kind >= STEP_BYTES)
		*result = capture(state, step, a, b);
	else if (kind >= STEP_JUMP_IF_EQUAL)
		state->step = jumps(kind, a, b) ? step->jump : step->next;
	else if (kind == STEP_LOAD)
		*result = load(step->storage, a, (int64_t)b);
	else if (kind == STEP_CONVERT)
		*result = convert(step->storage, a);
	else
		*result = apply_operation(kind, a, b, step->storage & STORAGE_SIGNED);
}

/* One loop does all, because most kernels allow only 8 frames, and a loop's body takes one. */
static long advance(uint32_t index, struct task_state **context)
{
	struct task_state *state = *context;

	if (state->dentry) {
		if (climb(state))
			state->dentry = NULL;
	} else if (index >= STEPS_OF_PLAN_LIMIT) {
		return true;
	} else if (state->remaining) {
		uint32_t done = (uint32_t)copy_some(state);

		state->registers[state->copy_tally % PLAN_REGISTER_LIMIT] += done;
		if (!done)
			state->remaining = 0;
	} else {
		take_step(state);
	}
	return !state->step && !state->remaining && !state->dentry;
}

/* With no FIRST_STEP, it only finishes the copy or the path that has been begun. */

__noinline int run_plan(struct task_state *state, uint32_t first_step)
{
	if (!state)
		return 0;
	state->step = first_step;
	if (first_step || state->remaining || state->dentry)
		bpf_loop(STEPS_OF_PLAN_LIMIT + STEPS_OF_PATH_LIMIT, advance, &state, 0);
	if (state->step || state->remaining)
		note_incomplete(state);
	state->remaining = 0;
	state->dentry = NULL;
	return 0;
}
