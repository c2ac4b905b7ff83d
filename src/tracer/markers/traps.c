#include "tracer/markers/traps.h"

#include "tracer/remote_call.h"

#include <signal.h>

/* Keeping other threads from resetting the action */

/* One that is in a call stops before it runs any code. */
static bool could_reset_action(struct markers *markers, const struct task *other,
			       const struct task *task)
{
	return other != task && marked_of(markers, other) &&
	       marked_of(markers, other)->trap.action == marked_of(markers, task)->trap.action &&
	       other->state == TASK_BETWEEN_CALLS &&
	       trap_breakpoint_resets_action(&marked_of(markers, other)->trap);
}

/* They stay stopped until the main loop comes to them. */
static void halt_siblings(struct markers *markers, const struct task *task)
{
	uint64_t deadline_ns = stop_patience_ends();

	MAP_FOR_EACH(&markers->tasks->by_tid, struct task, other) {
		if (!could_reset_action(markers, other, task) || stop_is_current(other->tid))
			continue;
		marked_of(markers, other)->was_halted = true;
		task_interrupt(other);
		stop_await(other->tid, deadline_ns);
	}
}

static bool repair_action(struct markers *markers, struct task *task, const struct stop *stop,
			  bool keeps_signal)
{
	struct patches *patches = marked_of(markers, task)->patches;

	/* This one must last, and a thread may have hit a breakpoint just as it was removed. */
	if (patches->undone && patches->sites.count && !patches->traps_are_over) {
		halt_siblings(markers, task);
		patches->traps_are_over = !marked_of(markers, task)->is_guest;
	}
	return trap_repair_action(&marked_of(markers, task)->trap, stop, keeps_signal);
}

static bool must_learn_action(const struct marked_task *marked)
{
	return !marked->trap.action->known && !marked->patches->undone;
}

void traps_tend_action(struct markers *markers, struct task *task, const struct stop *stop)
{
	struct trap_state *trap = &marked_of(markers, task)->trap;
	bool may_call = stop->kind == STOP_CALL_EXIT || stop->kind == STOP_INTERRUPT ||
			(stop->kind == STOP_GROUP && task->plan != PLAN_STAY);
	bool called = false;

	if (must_learn_action(marked_of(markers, task))) {
		called = trap_learn_action(trap, stop, may_call);
	} else if (trap->repair_is_due && may_call) {
		called = repair_action(markers, task, stop, false);
		/* To ignore a signal discards it in every thread, so we may never see its trap. */
		if (trap_is_ignored(trap) && !trap_is_pending(task->tid))
			trap_restore_mask(trap, task->tid);
	}
	if (called)
		task_interrupt(task);
}

/* Our breakpoints */

const struct patch_site *traps_find_site(const struct marked_task *marked, const struct stop *stop)
{
	if (!stop_is_signal(stop, SIGTRAP))
		return NULL;
	/* Ours merges with a SIGTRAP that is pending. If that was blocked, ours has set it free. */
	if (!trap_is_forced(stop) && !marked->trap.blocked)
		return NULL;
	return patches_find(marked->patches,
			    stop->instruction_pointer - arch_host()->trap_ip_offset);
}

void traps_pass_breakpoint(struct markers *markers, struct task *task, const struct stop *stop)
{
	struct trap_state *trap = &marked_of(markers, task)->trap;

	if (!arch_host()->trap_ip_offset)
		arch_change_instruction_pointer(task->tid, stop->instruction_pointer +
								   arch_host()->breakpoint_size);
	trap_restore_mask(trap, task->tid);
	if (trap_breakpoint_resets_action(trap))
		trap->repair_is_due |=
			trap->action->users == 1 || marked_of(markers, task)->patches->undone;
	/* The kernel queues a blocked signal again. */
	if (!trap_is_forced(stop))
		task->resume_signal = SIGTRAP;
	if (trap->repair_is_due)
		repair_action(markers, task, stop, task->resume_signal);
}

void traps_take_pending(struct markers *markers, struct task *task)
{
	const struct patches *patches = marked_of(markers, task)->patches;
	struct stop stop = {.tid = task->tid, .kind = STOP_INTERRUPT};
	struct remote_caller caller;
	struct registers registers;

	if (!patches->sites.count || task->resume_signal ||
	    arch_get_registers(task->tid, &registers) < 0 ||
	    !patches_find(patches,
			  arch_instruction_pointer(&registers) - arch_host()->trap_ip_offset) ||
	    !trap_is_pending(task->tid) || !remote_call_begin(&caller, &stop))
		return;

	bool has_come = remote_take_signal(&caller, SIGTRAP, &stop);

	remote_call_end(&caller);
	if (!has_come)
		trap_restore_mask(&marked_of(markers, task)->trap, task->tid);
	else if (traps_find_site(marked_of(markers, task), &stop))
		traps_pass_breakpoint(markers, task, &stop);
	else
		task->resume_signal = stop.signal.number;
}

/* The program's own */

void traps_deliver_own(struct markers *markers, struct task *task, const struct stop *stop)
{
	struct marked_task *marked = marked_of(markers, task);
	struct trap_state *trap = &marked->trap;

	if (must_learn_action(marked))
		trap_learn_action(trap, stop, false);
	/* A breakpoint of its own then kills it, as it would without us. */
	if (trap_is_forced(stop) && (trap->blocked || trap_is_ignored(trap)))
		trap->action->known = false;
	/* The first breakpoints must not go in while the signal is on its way. */
	marked->awaits_handler = marked->patches->awaits_scan;
	if (!trap_action_is_special(trap) || trap->action->is_given_up)
		return;
	if (trap_is_ignored(trap)) {
		task->resume_signal = 0;
		return;
	}
	marked->awaits_handler |= trap->action->users > 1;
	if (marked->patches->sites.count && trap->action->users > 1)
		halt_siblings(markers, task);
	trap_repair_action(trap, stop, true);
	trap_note_delivery(trap);
}
