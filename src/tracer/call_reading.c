#include "tracer/call_reading.h"

#include "proc/memory.h"

void call_unwrap_inner(pid_t tid, struct call *call)
{
	const struct syscall *inner = syscall_inside(call->syscall, call->args[0]);
	uint64_t args[SYSCALL_MAX_ARGS] = {0};
	uint32_t words[SYSCALL_MAX_ARGS];

	if (!inner)
		return;
	if (call_is(call, "ipc")) {
		memcpy(args, call->args + 1, sizeof args - sizeof *args);
		args[SYSCALL_MAX_ARGS - 1] = call->args[0] >> 16; /* The interface's version. */
	} else {
		size_t size = inner->arg_count * sizeof *words;

		if (remote_read(tid, call->args[1], words, size) != size)
			return;
		for (unsigned i = 0; i < inner->arg_count; i++)
			args[i] = words[i];
	}
	call->syscall = inner;
	memcpy(call->args, args, sizeof args);
}

static bool identify(pid_t tid, struct call *call)
{
	call->syscall = syscall_by_number(call->abi, call->number);
	if (call->syscall && call->syscall->selector_mask)
		call_unwrap_inner(tid, call);
	return call->syscall;
}

bool call_of_stopped(pid_t tid, const struct registers *registers, struct call *call)
{
	enum abi abi = arch_code_abi(registers);

	*call = (struct call){.abi = abi,
			      .number = arch_call_number(registers),
			      .stack_pointer = arch_stack_pointer(registers),
			      .result = arch_call_result(registers, abi)};
	for (unsigned i = 0; i < SYSCALL_MAX_ARGS; i++)
		call->args[i] = arch_call_argument(registers, abi, i);
	return identify(tid, call);
}

bool call_of_sleeper(pid_t tid, const struct proc_syscall *in_proc, struct call *call)
{
	*call = (struct call){.abi = in_proc->abi,
			      .number = in_proc->number,
			      .stack_pointer = in_proc->stack_pointer};
	memcpy(call->args, in_proc->args, sizeof call->args);
	return in_proc->asleep && identify(tid, call);
}
