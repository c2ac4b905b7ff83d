/* The programs that utrace runs by itself: to attach, to leave, and to ask the kernel. */
#pragma once

#include "bpf/programs/lives.h"
#include "bpf/programs/scheduler.h"

struct symbol_question symbol;

#define ADOPTED_SIZE (sizeof(struct ring_entry) + CHUNK_SIZE(SAVED_REGISTERS_SIZE))

/* The draft belongs to the task, which may wake at any moment. Only it can read its memory. */
static __always_inline void adopt_call(struct task_state *state, struct task_struct *task)
{
	const struct pt_regs *registers = registers_of(task);
	int32_t number = number_of_call(registers);

	if (!(task->__state & TASK_ASLEEP) || task->__state & TASK_STOPPED_OR_TRACED ||
	    number < 0 || runs_refused_code(task))
		return;

	struct ring_entry *entry = bpf_ringbuf_reserve(&ring, ADOPTED_SIZE, 0);

	if (!entry)
		return;

	struct chunk *chunk = (struct chunk *)(entry + 1);
	uint8_t abi = abi_of_call(task);

	entry->head = head_for(state, RING_ENTRY, sizeof *entry, state->entered_ns);
	entry->head.abi = abi;
	entry->head.flags |= RING_ADOPTED | RING_PREDATES | RING_INCOMPLETE | RING_HAS_SIBLINGS;
	entry->number = number;
	entry->row = row_of(number);
	entry->resumes = NO_RESUMED_CALL;
	entry->instruction_pointer = instruction_pointer_of(registers);
	entry->stack_pointer = stack_pointer_of(registers);
	read_arguments(registers, abi, entry->args);
	*chunk = (struct chunk){CHUNK_REGISTERS, false, SAVED_REGISTERS_SIZE,
				thread_pointer_of(task)};
	bpf_probe_read_kernel(chunk + 1, SAVED_REGISTERS_SIZE, registers);
	if (state->phase != PHASE_ATTACHED) {
		bpf_ringbuf_discard(entry, BPF_RB_NO_WAKEUP);
		return;
	}
	bpf_ringbuf_submit(entry, BPF_RB_NO_WAKEUP);

	struct ring_switch *sleep = settings.has_kernel_frames || settings.has_schedules
					    ? begin_switch(state, RING_SWITCH_OUT, true, task)
					    : NULL;

	if (sleep) {
		sleep->head.flags |= RING_ADOPTED;
		sleep->head.time_ns = state->entered_ns;
		end_with_frames(sleep, bpf_get_task_stack(task, sleep->frames, FRAMES_SIZE, 0));
	}
}

static __always_inline void attach(struct seq_file *output, struct task_struct *task)
{
	int32_t id = settings.follows_forks ? tid_of(task->group_leader) : tid_of(task);

	if (task->flags & (PF_EXITING | PF_IO_WORKER | PF_KTHREAD) || id != status.target ||
	    state_of(task))
		return;

	struct task_state *state = state_new(task, PHASE_ATTACHED);

	if (!state)
		return;

	count_as_live(state);
	if (task->flags & PF_EXITING)
		count_as_ended(state);
	else if (!state->awaits_exec && !settings.counts)
		adopt_call(state, task);
	bpf_seq_write(output, &(struct census_line){state->tid, state->pid},
		      sizeof(struct census_line));
}

/* The hooks have stopped by now, so the draft is ours. */
static __always_inline void flush(struct task_struct *task)
{
	struct task_state *state = bpf_task_storage_get(&states, task, NULL, 0);

	if (!state)
		return;
	if (state->phase == PHASE_DEFERRED) {
		state->head.flags |= RING_INCOMPLETE | RING_HAS_SIBLINGS;
		if (settings.has_stacks)
			add_registers(state, task);
		if (!draft_send(state, FILL_FOR_EXITS))
			state->lost_calls++;
	}
	if (state->lost_calls | state->lost_signals && !report_losses(state)) {
		__sync_fetch_and_add(&status.lost_calls, state->lost_calls);
		__sync_fetch_and_add(&status.lost_signals, state->lost_signals);
	}
}

SEC("iter/task")
int utrace_census(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;

	if (task && status.census_goal == CENSUS_FLUSH)
		flush(task);
	else if (task && !settings.brakes)
		attach(context->meta->seq, task);
	return 0;
}

SEC("raw_tp")
int utrace_hello(const void *context)
{
	const struct task_struct *task = (const struct task_struct *)bpf_get_current_task();
	const struct pid *pid = BPF_CORE_READ(task, thread_pid);
	uint32_t level = BPF_CORE_READ(pid, level);
	const struct upid *own = (const void *)pid + bpf_core_field_offset(struct pid, numbers) +
				 (uint64_t)level * bpf_core_type_size(struct upid);

	(void)context;
	status.tracer = BPF_CORE_READ(task, tgid);
	status.pid_level = level;
	status.pid_namespace = (uint64_t)BPF_CORE_READ(own, ns);
	status.network_namespace = (uint64_t)BPF_CORE_READ(task, nsproxy, net_ns);
	status.root_dentry = (uint64_t)BPF_CORE_READ(task, fs, root.dentry);
	status.root_mount = (uint64_t)mount_of(BPF_CORE_READ(task, fs, root.mnt));
	return 0;
}

/* /proc/kallsyms takes a fifth of a second to read, and hides its addresses from most users. */
SEC("raw_tp")
int utrace_symbol(const void *context)
{
	(void)context;
	BPF_SNPRINTF(symbol.answer, sizeof symbol.answer, "%pB", symbol.address);
	return 0;
}
