/* What the scheduler does with a thread during a call that is selected. */
#pragma once

#include "bpf/programs/draft.h"

#define FRAMES_SIZE (KERNEL_FRAME_LIMIT * sizeof(uint64_t))

/* NULL if there is no room. Without WITH_FRAMES, it has none for frames. */
static __always_inline struct ring_switch *begin_switch(struct task_state *state,
							enum ring_record_kind kind,
							bool with_frames,
							const struct task_struct *other)
{
	struct ring_switch *record = NULL;

	if (ring_fill() <= FILL_FOR_CONTENTS)
		record = with_frames ? bpf_ringbuf_reserve(&ring, sizeof *record + FRAMES_SIZE, 0)
				     : bpf_ringbuf_reserve(&ring, sizeof *record, 0);
	if (!record) {
		state->lost_switches = true;
		return NULL;
	}
	record->head = head_for(state, kind, 0, bpf_ktime_get_ns());
	record->cpu = (uint16_t)bpf_get_smp_processor_id();
	record->frame_count = 0;
	record->other_is_idle = !other->pid;
	record->other_tid = tid_of(other);
	bpf_probe_read_kernel(record->other_name, TASK_NAME_SIZE, other->comm);
	return record;
}

static __always_inline void end_with_frames(struct ring_switch *record, long size)
{
	record->frame_count = size > 0 ? (uint8_t)((uint64_t)size / sizeof(uint64_t)) : 0;
	bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
}

static __always_inline void note_departure(void *context, struct task_state *state,
					   bool is_preempted, const struct task_struct *next)
{
	struct ring_switch *record;

	state->left_cpu_ns = bpf_ktime_get_ns();
	if (settings.has_kernel_frames && !is_preempted) {
		if ((record = begin_switch(state, RING_SWITCH_OUT, true, next)))
			end_with_frames(record,
					bpf_get_stack(context, record->frames, FRAMES_SIZE, 0));
	} else if (settings.has_schedules &&
		   (record = begin_switch(state, RING_SWITCH_OUT, false, next))) {
		record->head.flags |= is_preempted ? RING_PREEMPTED : 0;
		end_with_frames(record, 0);
	}
}

static __always_inline void note_arrival(struct task_state *state,
					 const struct task_struct *previous)
{
	struct ring_switch *record;
	uint64_t left_ns =
		state->left_cpu_ns > state->entered_ns ? state->left_cpu_ns : state->entered_ns;

	state->off_cpu_ns += bpf_ktime_get_ns() - left_ns;
	if ((settings.has_schedules || settings.has_kernel_frames) &&
	    (record = begin_switch(state, RING_SWITCH_IN, false, previous)))
		end_with_frames(record, 0);
}

SEC("tp_btf/sched_switch")
int BPF_PROG(utrace_switch, bool preempt, struct task_struct *previous, struct task_struct *next)
{
	struct task_state *state = state_of(previous);

	if (state && is_in_selected_call(state))
		note_departure(ctx, state, preempt || !previous->__state, next);
	state = state_of(next);
	if (state && (is_in_selected_call(state) || state->phase == PHASE_ATTACHED))
		note_arrival(state, previous);
	return 0;
}

/* The frames tell whether the running task is the waker, or was only interrupted. */
SEC("tp_btf/sched_waking")
int BPF_PROG(utrace_wakeup, struct task_struct *task)
{
	struct task_state *state = state_of(task);
	struct ring_switch *record;

	if (state && (is_in_selected_call(state) || state->phase == PHASE_ATTACHED) &&
	    (record = begin_switch(state, RING_WAKEUP, true, CURRENT_TASK)))
		end_with_frames(record, bpf_get_stack(ctx, record->frames, FRAMES_SIZE, 0));
	return 0;
}
