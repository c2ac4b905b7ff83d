#include "tracer/remote_call.h"

#include "proc/memory.h"
#include "proc/threads.h"

#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Borrows one from the vdso, so that no code has to be written. */
static remote_ptr find_call_instruction(pid_t tid, enum abi abi)
{
	uint8_t code[8192];
	struct bytes wanted = arch_abi(abi)->call_instruction;
	remote_ptr vdso = proc_auxiliary_value(tid, AT_SYSINFO_EHDR);
	size_t length = remote_read(tid, vdso, code, sizeof code);
	const uint8_t *found = memmem(code, length, wanted.data, wanted.length);

	return found ? vdso + (remote_ptr)(found - code) : 0;
}

static bool wait_for_stop(pid_t tid, struct stop *stop)
{
	siginfo_t info;
	int status;

	while (waitid(P_PID, (id_t)tid, &info, WEXITED | WSTOPPED | WNOWAIT | __WALL) < 0) {
		if (errno != EINTR)
			return false;
	}
	if (info.si_code != CLD_TRAPPED || info.si_status >> 8 == PTRACE_EVENT_EXIT ||
	    info.si_status >> 8 == PTRACE_EVENT_EXEC || waitpid(tid, &status, __WALL) != tid)
		return false;
	stop_classify(stop, tid, status);
	return !stop_is_death(stop) && stop->kind != STOP_VANISHED;
}

static bool run_to_stop(struct remote_caller *caller, int request, struct stop *stop)
{
	ptrace(request, caller->tid, NULL, NULL);
	caller->dying = !wait_for_stop(caller->tid, stop);
	/* It cannot be blocked. */
	if (!caller->dying && stop->kind == STOP_SIGNAL && stop->signal.number == SIGSTOP)
		caller->was_sent_sigstop = true;
	caller->left_group_stop |= !caller->dying && stop->kind == STOP_GROUP;
	return !caller->dying;
}

static int64_t run_to_exit(struct remote_caller *caller)
{
	struct stop stop;

	while (run_to_stop(caller, PTRACE_SYSCALL, &stop)) {
		if (stop.kind == STOP_CALL_EXIT)
			return stop.result;
	}
	return -ESRCH;
}

bool remote_call_begin(struct remote_caller *caller, const struct stop *stop)
{
	const uint64_t every_signal = UINT64_MAX;
	pid_t tid = stop->tid;
	struct registers in_call;

	*caller = (struct remote_caller){.tid = tid};
	if (arch_get_registers(tid, &caller->original) < 0)
		return false;
	caller->abi = arch_code_abi(&caller->original);
	caller->instruction = find_call_instruction(tid, caller->abi);
	if (!caller->instruction ||
	    ptrace(PTRACE_GETSIGMASK, tid, sizeof every_signal, &caller->original_mask) < 0 ||
	    ptrace(PTRACE_SETSIGMASK, tid, sizeof every_signal, &every_signal) < 0)
		return false;
	if (stop_is_entry(stop)) {
		arch_rewind_call(&caller->original);
		arch_change_call_number(tid, NO_SYSCALL);
		run_to_exit(caller);
	} else if (arch_loses_first_argument() && arch_get_call_registers(tid, &in_call) &&
		   arch_call_number(&in_call) != NO_SYSCALL) {
		caller->owes_first_argument = true;
		caller->first_argument = arch_call_argument(&in_call, caller->abi, 0);
	}
	return true;
}

static void aim_at_call(const struct remote_caller *caller, const char *name,
			const uint64_t args[SYSCALL_MAX_ARGS])
{
	struct registers registers = caller->original;

	arch_prepare_call(&registers, caller->abi, caller->instruction,
			  (uint64_t)syscall_number_by_name(caller->abi, name), args);
	arch_set_registers(caller->tid, &registers);
}

int64_t remote_call(struct remote_caller *caller, const char *name,
		    const uint64_t args[SYSCALL_MAX_ARGS])
{
	if (caller->dying)
		return -ESRCH;
	aim_at_call(caller, name, args);
	return run_to_exit(caller);
}

bool remote_take_signal(struct remote_caller *caller, int signal, struct stop *stop)
{
	const uint64_t others = ~signal_bit(signal);

	if (caller->dying || ptrace(PTRACE_SETSIGMASK, caller->tid, sizeof others, &others) < 0)
		return false;
	/* If the signal is gone, this is where the thread stops. */
	aim_at_call(caller, "getpid", CALL_ARGS(caller->first_argument));
	while (run_to_stop(caller, PTRACE_SYSCALL, stop) && stop->kind != STOP_CALL_EXIT) {
		if (stop_is_signal(stop, signal)) {
			stop->instruction_pointer = arch_instruction_pointer(&caller->original);
			return true;
		}
	}
	return false;
}

static void return_first_argument(struct remote_caller *caller)
{
	if (caller->owes_first_argument)
		remote_call(caller, "getpid", CALL_ARGS(caller->first_argument));
	caller->owes_first_argument = false;
}

void remote_call_end(struct remote_caller *caller)
{
	return_first_argument(caller);
	if (caller->dying)
		return;
	arch_set_registers(caller->tid, &caller->original);
	ptrace(PTRACE_SETSIGMASK, caller->tid, sizeof caller->original_mask,
	       &caller->original_mask);
	if (caller->was_sent_sigstop)
		syscall(SYS_tkill, caller->tid, SIGSTOP);
	/* That makes it report the group-stop again, if there still is one. */
	if (caller->left_group_stop)
		ptrace(PTRACE_INTERRUPT, caller->tid, NULL, NULL);
}

void remote_call_end_at_signal(struct remote_caller *caller, const struct stop *stop)
{
	struct stop next;

	return_first_argument(caller);
	/* Only at the delivery of a signal can one be given its original details. */
	if (!caller->dying && syscall(SYS_tkill, caller->tid, stop->signal.number) == 0 &&
	    remote_take_signal(caller, stop->signal.number, &next))
		ptrace(PTRACE_SETSIGINFO, caller->tid, NULL, stop->signal.info);
	remote_call_end(caller);
}
