/* io_uring's submissions and completions. They use the plans of their calls. */
#pragma once

#include "abi/sqe.h"
#include "bpf/programs/calls.h"

#define IORING_SETUP_SQE128 (1U << 10)
#define IOSQE_FIXED_FILE 0x1
#define IOSQE_CQE_SKIP_SUCCESS 0x40
#define PENDING_LIMIT 65536

struct submission {
	uint64_t sqe[SQE_SIZE / 8];
	uint64_t ring;
	int32_t tid, pid;
};

/* By the address of the request. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, PENDING_LIMIT);
	__type(key, uint64_t);
	__type(value, struct submission);
} submissions SEC(".maps");

/* The kernel's threads that work for a traced process get a state, for its draft alone. */
static __always_inline struct task_state *state_for_operation(struct task_struct *task)
{
	if (!(task->flags & PF_IO_WORKER))
		return settings.brakes && !is_tracee(task) ? NULL : state_of(task);

	const struct task_state *leader = state_of(task->group_leader);
	struct task_state *state =
		leader ? bpf_task_storage_get(&states, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE)
		       : NULL;
	if (leader && state) {
		state->tid = -tid_of(task);
		state->pid = leader->pid;
		state->abi = leader->abi;
		state->phase = PHASE_BETWEEN_CALLS;
	}
	return state;
}

static __always_inline const struct call_plan *plan_of_operation(const uint64_t *sqe)
{
	uint32_t opcode = (uint8_t)sqe[0];
	const struct call_plan *plans_by_opcode =
		&plans.calls[NATIVE_ABI * PLAN_ROW_LIMIT + FIRST_INNER_ROW];

	PIN(opcode);
	return opcode < UNKNOWN_OPERATION && plans_by_opcode[opcode].flags
		       ? &plans_by_opcode[opcode]
		       : &plans_by_opcode[UNKNOWN_OPERATION];
}

__noinline int load_arguments(struct task_state *state, const struct submission *submission)
{
	if (!state || !submission)
		return 0;

	const struct call_plan *plan = plan_of_operation(submission->sqe);
	for (int i = 0; i < 6; i++) {
		uint8_t field = plan->sqe_fields[i];

		state->registers[i] =
			sqe_get(submission->sqe, field) |
			(field == SQE_FD && submission->sqe[0] >> 8 & IOSQE_FIXED_FILE ? FIXED_FILE
										       : 0);
	}
	state->must_retry = false;
	return 0;
}

static __always_inline void draft_operation(struct task_state *state, enum ring_record_kind kind,
					    uint64_t ring_address, uint64_t request)
{
	draft_begin(state, kind, sizeof state->operation, bpf_ktime_get_ns());
	state->operation.ring = ring_address;
	state->operation.request = request;
}

/* The switches of a running call go by its serial. */
static __always_inline void send_operation(struct task_state *state, uint64_t fill_limit)
{
	if (!draft_send(state, fill_limit))
		__sync_fetch_and_add(&status.lost_operations, 1);
	state->serial--;
}

/* The kernel has just taken it off the queue: one entry, or two for a long one among short ones. */
static __always_inline bool find_entry(const struct io_kiocb *request, uint64_t *sqe)
{
	const struct io_ring_ctx *context = BPF_CORE_READ(request, ctx);
	const uint32_t *array = BPF_CORE_READ(context, sq_array);
	uint64_t size =
		BPF_CORE_READ(context, flags) & IORING_SETUP_SQE128 ? 2 * SQE_SIZE : SQE_SIZE;

	for (uint32_t back = 1; back <= 2; back++) {
		uint32_t index = (BPF_CORE_READ(context, cached_sq_head) - back) &
				 (BPF_CORE_READ(context, sq_entries) - 1);

		if (array)
			bpf_probe_read_kernel(&index, sizeof index, array + index);
		if (bpf_probe_read_kernel(sqe, SQE_SIZE,
					  BPF_CORE_READ(context, sq_sqes) + index * size) == 0 &&
		    (uint8_t)sqe[0] == BPF_CORE_READ(request, opcode) &&
		    sqe_get(sqe, SQE_USER_DATA) == BPF_CORE_READ(request, cqe.user_data))
			return true;
	}
	return false;
}

SEC("tp_btf/io_uring_submit_req")
int utrace_submit(const uint64_t *context)
{
	struct task_state *state = state_for_operation(CURRENT_TASK);
	uint64_t request = context[0];
	struct submission submission = {0};

	if (!state)
		return 0;
	if (!find_entry((const struct io_kiocb *)request, submission.sqe)) {
		__sync_fetch_and_add(&status.lost_operations, 1);
		return 0;
	}

	const struct call_plan *plan = plan_of_operation(submission.sqe);
	if (!(plan->flags & PLAN_SELECTED))
		return 0;
	submission.ring = (uint64_t)BPF_CORE_READ((const struct io_kiocb *)request, ctx);
	submission.tid = state->tid > 0 ? state->tid : state->pid;
	submission.pid = state->pid;
	if (!(submission.sqe[0] >> 8 & IOSQE_CQE_SKIP_SUCCESS))
		bpf_map_update_elem(&submissions, &request, &submission, BPF_ANY);
	draft_operation(state, RING_SUBMISSION, submission.ring, request);
	__builtin_memcpy(state->operation.words, submission.sqe, SQE_SIZE);
	load_arguments(state, &submission);
	state->registers[REGISTER_RESULT] = state->registers[REGISTER_ERROR] = 0;
	run_plan(state, plan->entry);
	if (settings.has_stacks && state->tid > 0)
		add_stack(state);
	send_operation(state, FILL_FOR_CONTENTS);
	return 0;
}

/* In any other call, the draft and the registers are that call's. */
static __always_inline bool is_free_for_operation(const struct task_state *state)
{
	return state->phase <= PHASE_BETWEEN_CALLS || plan_of(state)->flags & PLAN_RUNS_OPERATIONS;
}

static __always_inline void send_bare_completion(int32_t tid, int32_t pid, uint64_t ring_address,
						 uint64_t request, const uint64_t *cqe)
{
	struct ring_operation *record = bpf_ringbuf_reserve(&ring, sizeof *record, 0);

	if (!record) {
		__sync_fetch_and_add(&status.lost_operations, 1);
		return;
	}
	*record = (struct ring_operation){{.kind = RING_COMPLETION,
					   .chunks_at = sizeof *record,
					   .tid = tid,
					   .pid = pid,
					   .time_ns = bpf_ktime_get_ns()},
					  ring_address,
					  request,
					  {cqe[0], cqe[1]}};
	bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
}

SEC("tp_btf/io_uring_complete")
int utrace_complete(const uint64_t *context)
{
	uint64_t ring_address = context[0], request = context[1], cqe[2];
	const struct submission *submission = bpf_map_lookup_elem(&submissions, &request);
	struct task_state *state =
		submission || !request ? state_for_operation(CURRENT_TASK) : NULL;

	if (!submission && !state)
		return 0;
	if (settings.completion_has_entry) {
		bpf_probe_read_kernel(cqe, sizeof cqe, (const void *)context[2]);
	} else {
		cqe[0] = context[2];
		cqe[1] = (uint32_t)context[3] | context[4] << 32;
	}
	if (!submission) {
		send_bare_completion(state->tid, state->pid, ring_address, 0, cqe);
		return 0;
	}

	bool is_same = submission->ring == ring_address &&
		       sqe_get(submission->sqe, SQE_USER_DATA) == cqe[0];
	if (is_same && state && state->pid == submission->pid && is_free_for_operation(state)) {
		int32_t result = (int32_t)cqe[1];

		draft_operation(state, RING_COMPLETION, ring_address, request);
		state->operation.words[0] = cqe[0];
		state->operation.words[1] = cqe[1];
		load_arguments(state, submission);
		state->registers[REGISTER_RESULT] = (uint64_t)result;
		state->registers[REGISTER_ERROR] = result < 0 ? (uint32_t)-result : 0;
		run_plan(state, plan_of_operation(submission->sqe)->exit);
		send_operation(state, FILL_FOR_EXITS);
	} else if (is_same) {
		send_bare_completion(-submission->tid, submission->pid, ring_address, request, cqe);
	}
	bpf_map_delete_elem(&submissions, &request);
	return 0;
}
