#include "tracer/seccomp/strict_mode.h"

#include "proc/threads.h"
#include "tracer/remote_call.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>

/* What a thread that has broken the rules exits with: as a shell reports SIGKILL. */
#define STRICT_MODE_STATUS 137

static bool is_allowed(const struct call *call)
{
	return call_is(call, "read") || call_is(call, "write") || call_is(call, "exit") ||
	       call_is(call, abi_is_native(call->abi) ? "rt_sigreturn" : "sigreturn");
}

void strict_mode_check_entry(enum strict_mode *mode, const struct task *task)
{
	enum abi abi = task->call.abi;

	if (*mode != STRICT_ON || is_allowed(&task->call))
		return;
	/* The kernel ends the one thread, which no signal can do. */
	if (proc_status_number(task->tid, "Threads") > 1) {
		arch_change_call_number(task->tid, (uint64_t)syscall_number_by_name(abi, "exit"));
		arch_change_argument(task->tid, abi, 0, STRICT_MODE_STATUS);
		*mode = STRICT_BROKEN;
	} else {
		arch_change_call_number(task->tid, NO_SYSCALL);
		kill(task->tid, SIGKILL);
	}
}

static void grant(struct stop *stop)
{
	struct remote_caller caller;

	if (arch_host()->strict_mode_takes_clock && remote_call_begin(&caller, stop)) {
		remote_call(&caller, "prctl", CALL_ARGS(PR_SET_TSC, PR_TSC_SIGSEGV));
		remote_call_end(&caller);
	}
	arch_change_result(stop->tid, 0);
	stop->result = 0;
}

void strict_mode_correct_stop(enum strict_mode *mode, struct stop *stop)
{
	if (*mode == STRICT_ASKED_FOR && stop->kind == STOP_CALL_EXIT) {
		*mode = stop->result == -EINVAL ? STRICT_ON : STRICT_OFF;
		if (*mode == STRICT_ON)
			grant(stop);
	} else if (*mode == STRICT_BROKEN && stop->kind == STOP_EXITED &&
		   stop->exit_status == STRICT_MODE_STATUS) {
		stop->kind = STOP_KILLED;
		stop->signal.number = SIGKILL;
		stop->signal.core_dumped = false;
	}
}
