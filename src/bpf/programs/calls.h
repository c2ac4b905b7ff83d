/* The entry and the exit of a call. */
#pragma once

#include "bpf/programs/brake.h"
#include "bpf/programs/interpreter.h"
#include "bpf/programs/stack.h"

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1); /* utrace makes it as large as plans.calls if it is used. */
	__type(key, uint32_t);
	__type(value, struct kernel_totals);
} totals SEC(".maps");

/* The last row is that of no call. */
#define UNKNOWN_ROW (PLAN_ROW_LIMIT - 1)
#define FIRST_INNER_ROW 900

static __always_inline uint32_t plan_index(const struct task_state *state)
{
	return (state->abi * PLAN_ROW_LIMIT + state->row) % (PLAN_ABI_COUNT * PLAN_ROW_LIMIT);
}

static __always_inline const struct call_plan *plan_of(const struct task_state *state)
{
	return &plans.calls[plan_index(state)];
}

/* As call_unwrap_inner does. */
static __always_inline void unwrap_inner(struct task_state *state, const struct call_plan *outer)
{
	uint64_t *args = state->registers;
	uint64_t first = args[0];
	uint32_t selector = (uint32_t)first & outer->selector_mask;
	uint16_t row = plans.inner_rows[(outer->multiplexer * SELECTOR_LIMIT + selector) %
					(MULTIPLEXER_LIMIT * SELECTOR_LIMIT)];
	uint32_t words[6] = {0};

	if (selector >= SELECTOR_LIMIT || !row)
		return;
	if (outer->flags & PLAN_ARGUMENTS_IN_MEMORY) {
		uint64_t count = plans.calls[(state->abi * PLAN_ROW_LIMIT + row) %
					     (PLAN_ABI_COUNT * PLAN_ROW_LIMIT)]
					 .arg_count;

		PIN(count);
		if (count > 6 || bpf_probe_read_user(words, (uint32_t)count * sizeof *words,
						     (const void *)args[1]) != 0)
			return;
		for (int i = 0; i < 6; i++)
			args[i] = words[i];
	} else {
		for (int i = 0; i < 5; i++)
			args[i] = args[i + 1];
		args[5] = first >> 16;
	}
	state->row = row;
}

static __always_inline uint16_t row_of(int32_t number)
{
	return (uint32_t)number < FIRST_INNER_ROW ? (uint16_t)number : UNKNOWN_ROW;
}

static __always_inline bool is_selected(const struct call_plan *plan)
{
	return (plan->flags & (PLAN_KNOWN | PLAN_SELECTED)) != PLAN_KNOWN;
}

/* With ptrace, a thread whose entry has no room for its bytes is stopped after the call. */
__noinline int send_entry(struct task_state *state)
{
	if (!state)
		return 0;
	if (settings.has_stacks)
		add_stack(state);
	if (settings.brakes && settings.has_stacks &&
	    (state->is_spoiled || ring_fill() > FILL_FOR_CONTENTS)) {
		draft_strip(state);
		add_registers(state, CURRENT_TASK);
	}
	if ((settings.brakes || !state->is_spoiled) &&
	    draft_send(state, settings.brakes ? FILL_FOR_LIVES : FILL_FOR_CONTENTS)) {
		state->phase = PHASE_SHOWN;
	} else {
		state->lost_calls++;
		state->phase = PHASE_UNSELECTED;
	}
	return 0;
}

static __always_inline void draft_entry(struct task_state *state, struct task_struct *task,
					const struct call_plan *plan, uint16_t resumes)
{
	const struct pt_regs *registers = registers_of(task);

	draft_begin(state, RING_ENTRY, sizeof state->entry, state->entered_ns);
	if ((uint64_t)task->nsproxy->net_ns == status.network_namespace)
		state->head.flags |= RING_OUR_NETWORK;
	state->entry.number = number_of_call(registers);
	state->entry.row = state->row;
	state->entry.resumes = resumes;
	state->entry.instruction_pointer = instruction_pointer_of(registers);
	state->entry.stack_pointer = state->registers[REGISTER_STACK_POINTER] =
		stack_pointer_of(registers);
	for (int i = 0; i < 6; i++)
		state->entry.args[i] = state->registers[i];
	state->registers[REGISTER_RESULT] = state->registers[REGISTER_ERROR] = 0;
	add_name(state, task);
	state->owes_plan =
		settings.defers && plan->flags & PLAN_KEEPS_INPUT && task->signal->nr_threads == 1;
	if (plan->entry && !state->owes_plan)
		run_plan(state, plan->entry);
	state->must_retry = state->head.flags & RING_INCOMPLETE;
}

/* IS_LATE if the call is over: seccomp has denied it, or it began before the attach. */
__noinline int enter_call(struct task_state *state, bool is_late)
{
	if (!state)
		return 0;

	struct task_struct *task = CURRENT_TASK;
	const struct pt_regs *registers = registers_of(task);
	bool predates = is_late && state->phase == PHASE_ATTACHED;
	uint16_t resumes = state->last_row - 1;

	state->abi = abi_of_call(task);
	state->row = row_of(number_of_call(registers));
	state->phase = PHASE_UNSELECTED;
	state->needs_stop = false;
	if (runs_refused_code(task)) {
		state->row = UNKNOWN_ROW;
		state->lost_calls++;
		return 0;
	}
	read_arguments(registers, state->abi, state->registers);
	if (plan_of(state)->multiplexer)
		unwrap_inner(state, plan_of(state));

	const struct call_plan *plan = plan_of(state);

	if (!(plan->flags & PLAN_CONTINUES))
		state->last_row = state->row + 1;
	if (!is_selected(plan) || (state->awaits_exec && !(plan->flags & PLAN_EXECS)))
		return 0;
	if (!predates) {
		state->off_cpu_ns = 0;
		state->lost_switches = false;
		state->entered_ns = bpf_ktime_get_ns();
	}
	if (settings.counts && plan->flags & PLAN_KNOWN) {
		state->phase = PHASE_COUNTED;
		return 0;
	}
	if (!settings.brakes && !settings.defers && ring_fill() > FILL_FOR_CONTENTS) {
		state->lost_calls++;
		return 0;
	}
	draft_entry(state, task, plan, resumes);
	if (predates)
		state->head.flags |= RING_PREDATES;
	/* After these two, the stack is gone. */
	if (settings.defers && !predates && !(plan->flags & (PLAN_EXECS | PLAN_EXITS)))
		state->phase = PHASE_DEFERRED;
	else
		send_entry(state);
	return 0;
}

static __always_inline bool wants_outcome(uint32_t error, uint64_t wall_ns)
{
	if (!settings.defers)
		return true;
	if (wall_ns < settings.min_wall_ns)
		return false;
	PIN(error);
	return error ? settings.wanted_errors[error / 64 % 64] >> error % 64 & 1
		     : settings.wants_successes;
}

/* Additions are atomic, because a hook that is preempted shares its CPU with others. */
static __always_inline void add_time(struct kernel_timing *timing, uint64_t ns, bool is_first)
{
	__sync_fetch_and_add(&timing->total_ns, ns);
	if (is_first || ns < timing->min_ns)
		timing->min_ns = ns;
	if (ns > timing->max_ns)
		timing->max_ns = ns;
}

static __always_inline void count_call(const struct task_state *state, uint32_t error,
				       uint64_t wall_ns)
{
	uint32_t index = plan_index(state);
	struct kernel_totals *sum = bpf_map_lookup_elem(&totals, &index);

	if (!sum || !wants_outcome(error, wall_ns))
		return;
	add_time(&sum->wall, wall_ns, !sum->calls);
	add_time(&sum->cpu, wall_ns > state->off_cpu_ns ? wall_ns - state->off_cpu_ns : 0,
		 !sum->calls);
	__sync_fetch_and_add(&sum->calls, 1);
	if (error)
		__sync_fetch_and_add(&sum->errors, 1);
}

static __always_inline void add_code(struct task_state *state, uint64_t address)
{
	add_region(state, CHUNK_REGION, address, 1);
	run_plan(state, 0);
}

static __always_inline void send_mappings(struct task_state *state, const struct call_plan *plan,
					  bool is_last_record)
{
	struct task_struct *task = CURRENT_TASK;

	draft_begin(state, RING_MAPPINGS, sizeof state->head, bpf_ktime_get_ns());
	if (plan->flags & PLAN_EXECS) {
		state->head.flags |= RING_NEW_IMAGE;
		add_code(state, task->mm->start_code);
		add_code(state, instruction_pointer_of(registers_of(task)));
		add_code(state, (uint64_t)BPF_CORE_READ(task, mm, context.vdso));
	} else {
		run_plan(state, plan->mappings);
		if (state->used == sizeof state->head && !state->sent)
			return;
	}
	/* The code may be an interpreter. */
	state->needs_stop |= settings.has_stacks;
	if (settings.brakes && is_last_record)
		brake_if_needed(state, 0);
	if (!draft_send(state, FILL_FOR_LIVES) || state->head.flags & RING_INCOMPLETE)
		state->task_flags |= RING_LOST_MAPPINGS;
}

static __always_inline void send_exit(struct task_state *state, const struct call_plan *plan,
				      uint32_t error, uint64_t now_ns)
{
	struct task_struct *task = CURRENT_TASK;

	draft_begin(state, RING_EXIT, sizeof state->exit, now_ns);
	state->head.abi = abi_of_call(task);
	state->exit.result = (int64_t)state->registers[REGISTER_RESULT];
	state->exit.instruction_pointer = instruction_pointer_of(registers_of(task));
	state->exit.off_cpu_ns = state->off_cpu_ns;
	if (state->lost_switches)
		state->head.flags |= RING_LOST_SWITCHES;
	add_name(state, task);
	if (error || !(plan->flags & PLAN_EXECS)) {
		if (plan->exit)
			run_plan(state, plan->exit);
		/* The kernel has brought in whatever it needed of the call's input. */
		if (state->must_retry && plan->entry) {
			state->is_retrying = true;
			run_plan(state, plan->entry);
			state->is_retrying = false;
		}
	}
	state->needs_stop |= (state->head.flags & RING_INCOMPLETE) != 0;
	if (settings.brakes)
		brake_if_needed(state, (int)error);
	draft_send(state, FILL_FOR_EXITS);
}

static __always_inline void send_deferred_entry(struct task_state *state)
{
	if (state->owes_plan && plan_of(state)->entry) {
		run_plan(state, plan_of(state)->entry);
		state->must_retry = state->head.flags & RING_INCOMPLETE;
	}
	send_entry(state);
}

__noinline int leave_call(struct task_state *state, int64_t result)
{
	if (!state)
		return 0;

	const struct task_struct *task = CURRENT_TASK;
	const struct call_plan *plan = plan_of(state);

	if (state->abi == COMPAT_ABI)
		result = (int32_t)result;

	uint32_t error = result < 0 && result >= -ERRNO_MAX && !(plan->flags & PLAN_INFALLIBLE)
				 ? (uint32_t)-result
				 : 0;
	uint64_t now_ns = is_in_selected_call(state) ? bpf_ktime_get_ns() : 0;

	/* It will never see this result. Under ptrace, one that is killed by a lesser signal does.
	 */
	if (task->pending.signal.sig[0] & SIGNAL_BIT(SIGKILL) && !state->took_fatal_signal) {
		if (state->phase == PHASE_DEFERRED)
			send_deferred_entry(state);
		return 0;
	}
	state->registers[REGISTER_RESULT] = (uint64_t)result;
	state->registers[REGISTER_ERROR] = error;
	if (state->phase == PHASE_COUNTED)
		count_call(state, error, now_ns - state->entered_ns);
	if (state->phase == PHASE_DEFERRED &&
	    (plan->flags & PLAN_HIDES_ERROR || wants_outcome(error, now_ns - state->entered_ns)))
		send_deferred_entry(state);

	bool is_shown = state->phase == PHASE_SHOWN;

	state->phase = PHASE_BETWEEN_CALLS;
	if (plan->flags & PLAN_EXECS && !error) {
		state->awaits_exec = false;
		state->tid = state->pid;
	}
	if (settings.tracks_mappings && !error && (plan->mappings || plan->flags & PLAN_EXECS))
		send_mappings(state, plan, !is_shown);
	if (is_shown)
		send_exit(state, plan, error, now_ns);
	return 0;
}

/* With ptrace, the traced tasks are our tracees. No hook needs to follow their births. */
static __always_inline bool is_tracee(const struct task_struct *task)
{
	return task->ptrace && task->parent->tgid == status.tracer && !status.is_over;
}

SEC("tp_btf/sys_enter")
int utrace_enter(const void *context)
{
	struct task_struct *task = CURRENT_TASK;

	(void)context;
	if (settings.brakes && !is_tracee(task))
		return 0;

	struct task_state *state = state_of(task);

	if (settings.brakes && !state && !(state = state_new(task, PHASE_BETWEEN_CALLS)))
		__sync_fetch_and_add(&status.lost_calls, 1);
	if (state)
		enter_call(state, false);
	return 0;
}

SEC("tp_btf/sys_exit")
int utrace_exit(const int64_t *context)
{
	struct task_struct *task = CURRENT_TASK;

	if (settings.brakes && !is_tracee(task))
		return 0;

	struct task_state *state = state_of(task);

	if (settings.brakes && !state)
		state = state_new(task, PHASE_NEWBORN);
	if (!state)
		return 0;
	if (state->phase == PHASE_NEWBORN) {
		state->phase = PHASE_BETWEEN_CALLS;
		return 0;
	}
	if (state->phase <= PHASE_BETWEEN_CALLS)
		enter_call(state, true);
	leave_call(state, context[1]);
	return 0;
}
