#include "tracer/strict_mode.h"

#include "proc/threads.h"
#include "tracer/remote_call.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>

void strict_mode_note_request(struct task *task)
{
	/* Under any other filter, it fails untraced too. */
	if (!task->has_own_filter && !task->inherits_own_filter && prctl(PR_GET_SECCOMP) == 0)
		task->strict_mode = STRICT_ASKED_FOR;
}

static bool is_allowed(const struct call *call)
{
	return call_is(call, "read") || call_is(call, "write") || call_is(call, "exit") ||
	       call_is(call, abi_is_native(call->abi) ? "rt_sigreturn" : "sigreturn");
}

void strict_mode_check_entry(struct task *task)
{
	enum abi abi = task->call.abi;

	if (task->strict_mode != STRICT_ON || is_allowed(&task->call))
		return;
	/* The kernel ends the one thread, which no signal can do. */
	if (proc_status_number(task->tid, "Threads") > 1) {
		arch_change_call_number(task->tid, (uint64_t)syscall_number_by_name(abi, "exit"));
		arch_change_argument(task->tid, abi, 0, STRICT_MODE_STATUS);
		task->strict_mode = STRICT_BROKEN;
	} else {
		arch_change_call_number(task->tid, NO_SYSCALL);
		kill(task->tid, SIGKILL);
	}
}

void strict_mode_note_exit(struct task *task, const struct stop *stop)
{
	struct remote_caller caller;

	if (task->strict_mode != STRICT_ASKED_FOR)
		return;
	task->strict_mode = task->call.error == EINVAL ? STRICT_ON : STRICT_OFF;
	if (task->strict_mode == STRICT_OFF)
		return;
	/* Strict mode also takes the time stamp counter away. */
	if (remote_call_begin(&caller, stop)) {
		remote_call(&caller, "prctl", CALL_ARGS(PR_SET_TSC, PR_TSC_SIGSEGV));
		remote_call_end(&caller);
	}
	arch_change_result(task->tid, 0);
	task->call.result = task->call.error = 0;
	task->has_own_filter = true;
}
