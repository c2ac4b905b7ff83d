#include "tracer/markers/sigtrap.h"

#include "base/memory.h"
#include "proc/memory.h"
#include "proc/threads.h"
#include "tracer/remote_call.h"

#include <errno.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/ptrace.h>

#define HANDLER_DEFAULT 0
#define HANDLER_IGNORE 1
#define MASK_SIZE sizeof(uint64_t)

enum disposition {
	DISPOSITION_DEFAULT,
	DISPOSITION_IGNORED,
	DISPOSITION_CAUGHT,
	DISPOSITION_UNTOUCHABLE, /* The thread is gone, or would be killed for a call of ours. */
};

/* Births and ends */

static struct trap_action *action_new(const struct trap_action *model, bool keeps_handler)
{
	struct trap_action *action = xcalloc(1, sizeof *action);

	if (model)
		*action = *model;
	action->users = 1;
	action->is_given_up = false;
	if (!keeps_handler)
		action->wanted = (struct signal_action){
			.handler = action->wanted.handler == HANDLER_IGNORE ? HANDLER_IGNORE
									    : HANDLER_DEFAULT};
	return action;
}

struct trap_state trap_state_new(pid_t tid, const struct trap_state *sibling)
{
	struct trap_state state = sibling ? trap_state_inherit(sibling, CLONE_SIGHAND)
					  : (struct trap_state){.action = action_new(NULL, false)};

	trap_read_mask(&state, tid);
	return state;
}

struct trap_state trap_state_inherit(const struct trap_state *parent, uint64_t clone_flags)
{
	struct trap_state state = {.blocked = parent->blocked};

	if (clone_flags & CLONE_SIGHAND) {
		state.action = parent->action;
		state.action->users++;
		/* Or it could be let go, and raise SIGTRAP, before any other has made the repair.
		 */
		state.repair_is_due = parent->repair_is_due;
	} else {
		state.action = action_new(parent->action, !(clone_flags & CLONE_CLEAR_SIGHAND));
		state.repair_is_due = trap_action_is_special(&state);
	}
	return state;
}

void trap_state_exec(struct trap_state *state)
{
	struct trap_action *action = action_new(state->action, false);

	trap_state_release(state);
	state->action = action;
	state->repair_is_due = trap_action_is_special(state);
}

void trap_state_release(struct trap_state *state)
{
	if (!--state->action->users)
		free(state->action);
}

/* Tracking */

/* The kernel's struct has three words, and then the mask. */
static size_t action_size(enum abi abi)
{
	return 3 * abi_word_size(abi) + MASK_SIZE;
}

static bool read_action(pid_t tid, enum abi abi, remote_ptr address, struct signal_action *action)
{
	uint8_t bytes[sizeof *action];
	size_t word = abi_word_size(abi);

	if (remote_read(tid, address, bytes, action_size(abi)) != action_size(abi))
		return false;
	*action = (struct signal_action){0};
	memcpy(&action->handler, bytes, word);
	memcpy(&action->flags, bytes + word, word);
	memcpy(&action->restorer, bytes + 2 * word, word);
	memcpy(&action->mask, bytes + 3 * word, MASK_SIZE);
	return true;
}

static bool write_action(pid_t tid, enum abi abi, remote_ptr address,
			 const struct signal_action *action)
{
	uint8_t bytes[sizeof *action];
	size_t word = abi_word_size(abi);

	memcpy(bytes, &action->handler, word);
	memcpy(bytes + word, &action->flags, word);
	memcpy(bytes + 2 * word, &action->restorer, word);
	memcpy(bytes + 3 * word, &action->mask, MASK_SIZE);
	return remote_write(tid, address, bytes, action_size(abi));
}

void trap_read_mask(struct trap_state *state, pid_t tid)
{
	uint64_t mask;

	if (ptrace(PTRACE_GETSIGMASK, tid, MASK_SIZE, &mask) == 0)
		state->blocked = mask & signal_bit(SIGTRAP);
	state->mask_is_stale = false;
}

/* The new action counts from here on, or a repair by another thread could bring the old one back.
 */
void trap_enter_sigaction(struct trap_state *state, pid_t tid, const struct call *call)
{
	struct trap_action *action = state->action;

	state->before = *action;
	state->sets_action = call->args[1] && call->args[3] == MASK_SIZE &&
			     read_action(tid, call->abi, call->args[1], &state->next_action);
	if (state->sets_action) {
		action->wanted = state->next_action;
		action->known = true;
	}
}

/* A breakpoint may have reset the handler, or a repair may have set the new action early. */
static void correct_old_action(const struct trap_state *state, pid_t tid, const struct call *call)
{
	const struct trap_action *before = &state->before;
	struct signal_action old;

	if (!before->known || before->is_given_up ||
	    !read_action(tid, call->abi, call->args[2], &old) ||
	    old.handler == before->wanted.handler)
		return;
	if (before->repair_count != state->action->repair_count)
		write_action(tid, call->abi, call->args[2], &before->wanted);
	else if (old.handler == HANDLER_DEFAULT)
		remote_write(tid, call->args[2], &before->wanted.handler, abi_word_size(call->abi));
}

void trap_leave_sigaction(struct trap_state *state, const struct stop *stop,
			  const struct call *call)
{
	if (stop->result == 0 && call->args[2])
		correct_old_action(state, stop->tid, call);
	if (!state->sets_action)
		return;

	/* A bad place for the old action is noticed after the new one has been set. */
	bool was_set = stop->result == 0 || stop->result == -EFAULT;
	state->action->wanted = was_set ? state->next_action : state->before.wanted;
	state->action->known = was_set || state->before.known;
}

bool trap_action_is_special(const struct trap_state *state)
{
	return state->action->known && state->action->wanted.handler != HANDLER_DEFAULT;
}

bool trap_is_ignored(const struct trap_state *state)
{
	return state->action->known && state->action->wanted.handler == HANDLER_IGNORE;
}

bool trap_is_forced(const struct stop *stop)
{
	siginfo_t info;

	memcpy(&info, stop->signal.info, sizeof info);
	return info.si_code == SI_KERNEL ||
	       (info.si_code >= TRAP_BRKPT && info.si_code <= TRAP_HWBKPT);
}

bool trap_breakpoint_resets_action(const struct trap_state *state)
{
	return state->blocked ? trap_action_is_special(state) : trap_is_ignored(state);
}

void trap_restore_mask(const struct trap_state *state, pid_t tid)
{
	uint64_t mask;

	if (state->blocked && ptrace(PTRACE_GETSIGMASK, tid, MASK_SIZE, &mask) == 0 &&
	    !(mask & signal_bit(SIGTRAP)))
		ptrace(PTRACE_SETSIGMASK, tid, MASK_SIZE, &(uint64_t){mask | signal_bit(SIGTRAP)});
}

void trap_note_delivery(struct trap_state *state)
{
	if (state->action->wanted.flags & SA_RESETHAND)
		state->action->wanted.handler = HANDLER_DEFAULT;
}

bool trap_is_pending(pid_t tid)
{
	siginfo_t queued[16];
	struct __ptrace_peeksiginfo_args range = {.nr = ARRAY_LENGTH(queued)};
	uint64_t mask;

	if (ptrace(PTRACE_GETSIGMASK, tid, MASK_SIZE, &mask) < 0 || (mask & signal_bit(SIGTRAP)))
		return false;
	for (long count; (count = ptrace(PTRACE_PEEKSIGINFO, tid, &range, queued)) > 0;) {
		for (long i = 0; i < count; i++) {
			if (queued[i].si_signo == SIGTRAP)
				return true;
		}
		range.off += (uint64_t)count;
	}
	return false;
}

/* The kernel's action */

static enum disposition disposition_of(pid_t tid)
{
	AUTO_BUFFER struct buffer status = {0};

	if (proc_read(tid, "status", &status) < 0)
		return DISPOSITION_UNTOUCHABLE;

	const char *seccomp = proc_field(&status, "Seccomp");
	if (seccomp && strtol(seccomp, NULL, 10) == SECCOMP_MODE_STRICT)
		return DISPOSITION_UNTOUCHABLE;
	if (proc_mask_has(&status, "SigIgn", SIGTRAP - 1))
		return DISPOSITION_IGNORED;
	return proc_mask_has(&status, "SigCgt", SIGTRAP - 1) ? DISPOSITION_CAUGHT
							     : DISPOSITION_DEFAULT;
}

/* Sets or gets ACTION, by way of unused stack that is left as it was. */
static void call_sigaction(struct remote_caller *caller, struct signal_action *action, bool sets)
{
	uint8_t saved[sizeof *action];
	remote_ptr place =
		arch_stack_pointer(&caller->original) - arch_host()->red_zone - sizeof saved;

	if (remote_read(caller->tid, place, saved, sizeof saved) != sizeof saved)
		return;
	if (sets && write_action(caller->tid, caller->abi, place, action))
		remote_call(caller, "rt_sigaction", CALL_ARGS(SIGTRAP, place, 0, MASK_SIZE));
	if (!sets && !remote_call(caller, "rt_sigaction", CALL_ARGS(SIGTRAP, 0, place, MASK_SIZE)))
		read_action(caller->tid, caller->abi, place, action);
	remote_write(caller->tid, place, saved, sizeof saved);
}

bool trap_learn_action(struct trap_state *state, const struct stop *stop, bool may_call)
{
	struct trap_action *action = state->action;
	enum disposition disposition = disposition_of(stop->tid);
	struct remote_caller caller;

	action->known = disposition != DISPOSITION_CAUGHT || may_call;
	action->wanted = (struct signal_action){
		.handler = disposition == DISPOSITION_IGNORED ? HANDLER_IGNORE : HANDLER_DEFAULT};
	if (disposition != DISPOSITION_CAUGHT || !may_call || !remote_call_begin(&caller, stop))
		return false;
	call_sigaction(&caller, &action->wanted, false);
	remote_call_end(&caller);
	return true;
}

bool trap_repair_action(struct trap_state *state, const struct stop *stop, bool keeps_signal)
{
	struct remote_caller caller;

	state->repair_is_due = false;
	if (!trap_action_is_special(state) || state->action->is_given_up ||
	    disposition_of(stop->tid) != DISPOSITION_DEFAULT || !remote_call_begin(&caller, stop))
		return false;
	call_sigaction(&caller, &state->action->wanted, true);
	state->action->repair_count++;
	if (keeps_signal)
		remote_call_end_at_signal(&caller, stop);
	else
		remote_call_end(&caller);
	return true;
}
