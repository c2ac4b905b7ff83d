/* Without ptrace: the births and ends of tasks, and their signals. */
#pragma once

#include "bpf/programs/calls.h"

#define SI_KERNEL 0x80
#define SEND_SIG_PRIV 1
#define TRACE_SIGNAL_DELIVERED 0
#define TRACE_SIGNAL_IGNORED 1

static __always_inline void count_as_live(struct task_state *state)
{
	__sync_fetch_and_add(&status.live_tasks, 1);
	state->is_live = true;
}

/* A census and the task's end may both come to this. */
static __always_inline void count_as_ended(struct task_state *state)
{
	if (__sync_val_compare_and_swap(&state->is_live, true, false))
		__sync_fetch_and_add(&status.live_tasks, -1);
}

static __always_inline void draft_life(struct task_state *state, struct task_struct *task,
				       enum ring_record_kind kind, int32_t other_tid, int32_t code)
{
	draft_begin(state, kind, sizeof state->life, bpf_ktime_get_ns());
	state->life.other_tid = other_tid;
	state->life.status = code;
	state->life.cpu_ns = task->se.sum_exec_runtime;
	add_name(state, task);
}

SEC("tp_btf/sched_process_fork")
int BPF_PROG(utrace_fork, struct task_struct *parent, struct task_struct *child)
{
	const struct task_state *elder = state_of(parent);

	if (!elder)
		return 0;

	struct task_state *state = state_new(child, PHASE_NEWBORN);

	if (!state) {
		__sync_fetch_and_add(&status.lost_births, 1);
		return 0;
	}
	count_as_live(state);
	state->abi = elder->abi;
	draft_life(state, child, RING_BIRTH, elder->tid, 0);
	/* If this is dropped, its first record announces it. */
	draft_send(state, FILL_FOR_CONTENTS);
	return 0;
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(utrace_exec, struct task_struct *task)
{
	struct task_state *state = state_of(task);

	if (!state)
		return 0;

	int32_t former_tid = state->tid;

	state->tid = state->pid;
	draft_life(state, task, RING_EXEC, former_tid, 0);
	if (!draft_send(state, FILL_FOR_LIVES) && former_tid != state->tid)
		__sync_fetch_and_add(&status.lost_ends, 1);
	return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(utrace_end, struct task_struct *task)
{
	struct task_state *state = state_of(task);

	if (!state)
		return 0;

	const struct signal_struct *process = task->signal;
	bool is_group_exit = process->flags & SIGNAL_GROUP_EXIT;

	draft_life(state, task, RING_END, 0,
		   is_group_exit ? process->group_exit_code : task->exit_code);
	if (is_group_exit || !process->live.counter)
		state->head.flags |= RING_ENDS_PROCESS;
	if (!draft_send(state, FILL_FOR_LIVES)) {
		__sync_fetch_and_add(&status.lost_calls, state->lost_calls);
		__sync_fetch_and_add(&status.lost_signals, state->lost_signals);
		__sync_fetch_and_add(&status.lost_ends, 1);
		state->lost_calls = state->lost_signals = 0;
	}
	state->phase = PHASE_BETWEEN_CALLS;
	count_as_ended(state);
	/* An empty piece, so that utrace does not sleep through the end of the last task. */
	if (!status.live_tasks) {
		draft_begin(state, RING_PIECE, sizeof state->head, 0);
		output_draft(state, true);
	}
	return 0;
}

static __always_inline bool wants_signal(int signal)
{
	return signal != SIGKILL && settings.wanted_signals >> ((signal - 1) & 63) & 1;
}

/* The kernel's own signals may come with a small number in place of a siginfo. */
static __always_inline void copy_siginfo(struct ring_signal *to, int signal, uint64_t info)
{
	int32_t *fields = (int32_t *)to->info;

	bpf_probe_read_kernel(to->info, sizeof to->info, (const void *)info);
	fields[0] = signal;
	if (info <= SEND_SIG_PRIV)
		fields[2] = SI_KERNEL;
}

SEC("tp_btf/signal_deliver")
int utrace_signal(const uint64_t *context)
{
	struct task_struct *task = CURRENT_TASK;
	struct task_state *state = state_of(task);
	int signal = (int)context[0];

	if (!state || state->awaits_exec || !wants_signal(signal))
		return 0;
	draft_begin(state, RING_SIGNAL, sizeof state->signal, bpf_ktime_get_ns());
	state->signal.instruction_pointer = instruction_pointer_of(registers_of(task));
	copy_siginfo(&state->signal, signal, context[1]);
	add_name(state, task);
	if (settings.has_stacks && !runs_refused_code(task))
		add_stack(state);
	if (!draft_send(state, FILL_FOR_CONTENTS))
		__sync_fetch_and_add(&state->lost_signals, 1);
	return 0;
}

/* A signal that is ignored, or that kills without a core, is never delivered. */
SEC("tp_btf/signal_generate")
int BPF_PROG(utrace_send, int signal, void *info, struct task_struct *task, int to_group,
	     int result)
{
	struct task_state *state = state_of(task);

	(void)to_group;
	if (!state || state->awaits_exec || !wants_signal(signal))
		return 0;

	bool is_exiting = task->signal->flags & SIGNAL_GROUP_EXIT;
	bool is_fatal = result == TRACE_SIGNAL_DELIVERED && is_exiting &&
			task->signal->group_exit_code == signal;

	if (!is_fatal && (result != TRACE_SIGNAL_IGNORED || is_exiting || task->flags & PF_EXITING))
		return 0;

	state->took_fatal_signal |= is_fatal;

	/* The draft belongs to the task, which may be running. */
	struct ring_signal record = {
		head_for(state, RING_SIGNAL, sizeof record, bpf_ktime_get_ns())};

	record.head.flags |= is_fatal ? RING_FATAL : RING_IGNORED;
	copy_siginfo(&record, signal, (uint64_t)info);
	/* The kernel fills in the sender later, and it is the running task. */
	if (!info) {
		((int32_t *)record.info)[2] = 0;
		((int32_t *)record.info)[4] = tid_of(CURRENT_TASK->group_leader);
		((uint32_t *)record.info)[5] = (uint32_t)bpf_get_current_uid_gid();
	}
	if (ring_fill() > FILL_FOR_CONTENTS ||
	    bpf_ringbuf_output(&ring, &record, sizeof record, BPF_RB_NO_WAKEUP) != 0)
		__sync_fetch_and_add(&state->lost_signals, 1);
	return 0;
}
