/*
 * The maps, and what is kept of each traced task.
 *
 * A task is traced if it has a state. All that a hook works on is in that state, and nothing
 * belongs to a CPU, because newer kernels may preempt a hook.
 */
#pragma once

#include "bpf/control.h"
#include "bpf/plan.h"
#include "bpf/programs/machine.h"
#include "bpf/records.h"

/* A draft is sent ahead as a piece once it has passed the first size. The state fits in 2 KiB. */
#define DRAFT_FULL 640
#define CHUNK_ROOM 512
#define DRAFT_SIZE (DRAFT_FULL + sizeof(struct chunk) + CHUNK_ROOM + 8)

enum call_phase {
	PHASE_ATTACHED, /* It may be in a call whose entry came before us. */
	PHASE_NEWBORN,  /* It has yet to return from the call that made it. */
	PHASE_BETWEEN_CALLS,
	PHASE_UNSELECTED, /* Or its entry was lost. */
	PHASE_COUNTED,
	PHASE_DEFERRED, /* The draft holds its entry, until the outcome is known. */
	PHASE_SHOWN,
};

struct task_state {
	int32_t tid, pid;
	uint16_t task_flags; /* For each of its records. */
	uint8_t phase;
	uint8_t abi;
	bool awaits_exec;
	bool must_retry; /* The entry's plan met a page that was not present. */
	bool needs_stop; /* Something can be had only while it is stopped. */
	bool is_retrying;
	bool owes_plan;  /* Its entry's plan runs only if the outcome is selected. */
	bool has_cwd;    /* In the draft. */
	bool is_spoiled; /* A piece of the draft found no room. */
	bool lost_switches;
	bool took_fatal_signal;
	uint16_t row, last_row;
	uint16_t serial;
	uint32_t is_live; /* Counted in live_tasks. */
	uint64_t lost_calls, lost_signals;
	uint64_t entered_ns, left_cpu_ns, off_cpu_ns;
	uint64_t name[2];

	uint64_t registers[PLAN_REGISTER_LIMIT];
	uint32_t step;
	uint8_t copy_mode, copy_tally;

	/* A copy and a path that are under way. The verifier need not follow what is kept here. */
	uint64_t address, remaining;
	struct dentry *dentry;
	struct mount *mount;
	struct file *mapped_file;
	struct captured_region region;

	uint32_t used; /* Of the draft. */
	uint32_t sent; /* In its pieces. */
	union {
		struct ring_head head;
		struct ring_entry entry;
		struct ring_exit exit;
		struct ring_life life;
		struct ring_operation operation;
		struct ring_signal signal;
		uint8_t draft[DRAFT_SIZE];
	};
};

const volatile struct capture_settings settings;
struct capture_status status;
struct plans plans;

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, RING_SIZE);
} ring SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct task_state);
} states SEC(".maps");

static __always_inline struct task_state *state_of(struct task_struct *task)
{
	struct task_state *state = bpf_task_storage_get(&states, task, NULL, 0);

	return state && state->tid > 0 && !status.is_over ? state : NULL;
}

/* As utrace sees it, or 0. */
__noinline int32_t id_of(uint64_t kernel_pid)
{
	const struct pid *pid = (const struct pid *)kernel_pid;
	uint32_t level = status.pid_level;
	const struct upid *own = (const void *)pid + bpf_core_field_offset(struct pid, numbers) +
				 (uint64_t)level * bpf_core_type_size(struct upid);

	if (BPF_CORE_READ(pid, level) < level ||
	    (uint64_t)BPF_CORE_READ(own, ns) != status.pid_namespace)
		return 0;
	return BPF_CORE_READ(own, nr);
}

static __always_inline int32_t tid_of(const struct task_struct *task)
{
	return id_of((uint64_t)BPF_CORE_READ(task, thread_pid));
}

static __always_inline struct task_state *state_new(struct task_struct *task, enum call_phase phase)
{
	struct task_state *state =
		bpf_task_storage_get(&states, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);

	if (!state)
		return NULL;
	int32_t tid = tid_of(task);

	state->pid = tid_of(task->group_leader);
	state->awaits_exec = tid == status.launcher;
	if (task->thread_pid->level != status.pid_level)
		state->task_flags |= RING_OTHER_PID_NAMESPACE;
	state->phase = phase;
	state->entered_ns = bpf_ktime_get_ns();
	/* Last, because the task may be running. */
	__sync_lock_test_and_set(&state->tid, tid);
	return state;
}

static __always_inline bool is_in_selected_call(const struct task_state *state)
{
	return state->phase >= PHASE_COUNTED;
}
