/* What /proc tells of a thread's call without stopping it. */
#pragma once

#include "abi/syscalls.h"

#include <stdbool.h>
#include <sys/types.h>

struct proc_syscall {
	char state; /* As ps shows it. */
	char name[16];
	bool asleep; /* The rest is known only then. */
	enum abi abi;
	uint64_t number; /* NO_SYSCALL in a page fault, for one. */
	uint64_t args[SYSCALL_MAX_ARGS];
	remote_ptr stack_pointer, instruction_pointer;
	uint64_t resumed; /* The call that a restart_syscall continues; NO_SYSCALL if unknown. */
};

/* False if the thread has ended. */
bool proc_syscall_read(pid_t tid, struct proc_syscall *in_proc);

/* See refused_machine in arch/arch.h. Such a thread never counts as asleep. */
bool proc_runs_refused_code(pid_t tid);
