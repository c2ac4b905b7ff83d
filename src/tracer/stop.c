#include "tracer/stop.h"

#include "arch/arch.h"
#include "base/clock.h"
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#define STOPPED_STATUS 0x7f
#define SYSCALL_TRAP (SIGTRAP | 0x80)

static bool read_position(struct stop *stop, struct __ptrace_syscall_info *info)
{
	if (ptrace(PTRACE_GET_SYSCALL_INFO, stop->tid, sizeof *info, info) < 0)
		return false;
	stop->abi = abi_of_audit_arch(info->arch);
	/* See foreign.h. Only a filter still stops such a task. */
	if (stop->abi == ABI_COUNT) {
		stop->abi = arch_host()->native;
		if (info->op != PTRACE_SYSCALL_INFO_EXIT)
			info->entry.nr = NO_SYSCALL;
	}
	stop->instruction_pointer = info->instruction_pointer;
	stop->stack_pointer = info->stack_pointer;
	return true;
}

static enum stop_kind classify_call(struct stop *stop)
{
	struct __ptrace_syscall_info info;

	/* A task that was killed may already be at its exit stop, where there is no call. */
	if (!read_position(stop, &info) || info.op == PTRACE_SYSCALL_INFO_NONE) {
		stop->was_at_call = true;
		return STOP_VANISHED;
	}

	if (info.op == PTRACE_SYSCALL_INFO_EXIT) {
		stop->result = abi_signed_word(stop->abi, (uint64_t)info.exit.rval);
		return STOP_CALL_EXIT;
	}

	stop->entry.number = info.entry.nr;
	for (unsigned i = 0; i < SYSCALL_MAX_ARGS; i++)
		stop->entry.args[i] = abi_unsigned_word(stop->abi, info.entry.args[i]);
	if (info.op == PTRACE_SYSCALL_INFO_ENTRY)
		return STOP_CALL_ENTRY;
	stop->entry.filter_data = info.seccomp.ret_data;
	return STOP_CALL_FILTERED;
}

static enum stop_kind vanished(struct stop *stop)
{
	stop->was_at_call = false;
	return STOP_VANISHED;
}

static enum stop_kind classify_signal(struct stop *stop, enum stop_kind kind, int signal)
{
	struct __ptrace_syscall_info info;
	int32_t reported;

	if (!read_position(stop, &info))
		return vanished(stop);
	stop->signal.number = signal;
	if (kind == STOP_GROUP)
		return kind;
	if (ptrace(PTRACE_GETSIGINFO, stop->tid, NULL, stop->signal.info) < 0)
		return vanished(stop);
	memcpy(&reported, stop->signal.info, sizeof reported);
	return reported == signal ? kind : vanished(stop);
}

static enum stop_kind classify_with_tid(struct stop *stop, enum stop_kind kind)
{
	unsigned long message;
	siginfo_t info;

	/* At the exit stop of a task killed meanwhile, the message is a status and no tid. */
	if (ptrace(PTRACE_GETEVENTMSG, stop->tid, NULL, &message) < 0 ||
	    ptrace(PTRACE_GETSIGINFO, stop->tid, NULL, &info) < 0 ||
	    info.si_code >> 8 == PTRACE_EVENT_EXIT)
		return vanished(stop);
	stop->other_tid = (pid_t)message;
	return kind;
}

static enum stop_kind classify(struct stop *stop, int status)
{
	if (WIFEXITED(status)) {
		stop->exit_status = WEXITSTATUS(status);
		return STOP_EXITED;
	}
	if (WIFSIGNALED(status)) {
		stop->signal.number = WTERMSIG(status);
		stop->signal.core_dumped = WCOREDUMP(status);
		return STOP_KILLED;
	}

	int signal = WSTOPSIG(status);
	switch (status >> 16) {
	case 0:
		return signal == SYSCALL_TRAP ? classify_call(stop)
					      : classify_signal(stop, STOP_SIGNAL, signal);
	case PTRACE_EVENT_SECCOMP:
		return classify_call(stop) == STOP_VANISHED ? vanished(stop) : STOP_CALL_FILTERED;
	case PTRACE_EVENT_FORK:
	case PTRACE_EVENT_VFORK:
	case PTRACE_EVENT_CLONE:
		return classify_with_tid(stop, STOP_NEW_TASK);
	case PTRACE_EVENT_EXEC:
		return classify_with_tid(stop, STOP_EXEC);
	case PTRACE_EVENT_EXIT:
		return STOP_EXITING;
	default:
		return signal == SIGTRAP ? STOP_INTERRUPT
					 : classify_signal(stop, STOP_GROUP, signal);
	}
}

void stop_classify(struct stop *stop, pid_t tid, int wait_status)
{
	stop->tid = tid;
	stop->instruction_pointer = 0;
	stop->kind = classify(stop, wait_status);
}

bool stop_is_current(pid_t tid)
{
	unsigned long ignored;

	return ptrace(PTRACE_GETEVENTMSG, tid, NULL, &ignored) == 0;
}

bool stop_classify_current(struct stop *stop, pid_t tid)
{
	siginfo_t info;

	if (ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) < 0)
		return false;

	/* At a stop of ptrace's own, the code is the status. */
	bool is_status = info.si_code > 0xff || info.si_code == SYSCALL_TRAP;
	stop_classify(stop, tid, (is_status ? info.si_code : info.si_signo) << 8 | STOPPED_STATUS);
	return true;
}

const char *stop_kind_name(enum stop_kind kind)
{
	static const char *const names[] = {
		[STOP_CALL_ENTRY] = "call entry", [STOP_CALL_FILTERED] = "filtered call",
		[STOP_CALL_EXIT] = "call exit",   [STOP_SIGNAL] = "signal",
		[STOP_GROUP] = "group-stop",      [STOP_INTERRUPT] = "interrupt",
		[STOP_NEW_TASK] = "new task",     [STOP_EXEC] = "exec",
		[STOP_EXITING] = "exiting",       [STOP_EXITED] = "exited",
		[STOP_KILLED] = "killed",         [STOP_VANISHED] = "vanished",
	};

	return names[kind];
}

void stop_await(pid_t tid, uint64_t deadline_ns)
{
	while (!stop_is_current(tid) && clock_ns(CLOCK_MONOTONIC) < deadline_ns)
		sched_yield();
}

uint64_t stop_patience_ends(void)
{
	return clock_ns(CLOCK_MONOTONIC) + 200 * NS_PER_MS;
}
