#include "proc/syscall.h"

#include "proc/threads.h"

#include "arch/arch.h"
#include <stdio.h>
#include <stdlib.h>

/* Clock ids are small or negative, and nothing is mapped this low. */
#define LOWEST_ADDRESS 4096

static bool read_state_and_name(pid_t tid, struct proc_syscall *in_proc)
{
	AUTO_BUFFER struct buffer stat = {0};
	char path[32];

	/* /proc/TID/stat would add up all the threads of the process. */
	snprintf(path, sizeof path, "task/%d/stat", proc_entry_of(tid));
	if (proc_read(tid, path, &stat) < 0)
		return false;

	const char *open = strchr(buffer_string(&stat), '(');
	const char *close = strrchr(stat.data, ')');
	if (!open || !close || close < open || !close[1])
		return false;
	snprintf(in_proc->name, sizeof in_proc->name, "%.*s", (int)(close - open - 1), open + 1);
	in_proc->state = close[2];
	return in_proc->state != 'Z' && in_proc->state != 'X';
}

bool proc_runs_refused_code(pid_t tid)
{
	return arch_host()->refused_machine && proc_word_size(tid) == sizeof(uint32_t);
}

static enum abi abi_of_program(pid_t tid, const struct proc_syscall *in_proc)
{
	bool is_wide = (in_proc->stack_pointer | in_proc->instruction_pointer) > UINT32_MAX ||
		       proc_word_size(tid) == sizeof(uint64_t);

	return is_wide ? arch_host()->native : arch_host()->compat;
}

/* The file has "running", or "-1 SP IP", or "NUMBER ARG... SP IP". */
static bool read_call(pid_t tid, struct proc_syscall *in_proc)
{
	AUTO_BUFFER struct buffer line = {0};
	char *next;

	if (proc_read(tid, "syscall", &line) < 0)
		return false;
	in_proc->number = (uint64_t)strtoll(buffer_string(&line), &next, 10);
	if (next == line.data)
		return false;
	for (unsigned i = 0; in_proc->number != NO_SYSCALL && i < SYSCALL_MAX_ARGS; i++)
		in_proc->args[i] = strtoull(next, &next, 16);
	in_proc->stack_pointer = strtoull(next, &next, 16);
	in_proc->instruction_pointer = strtoull(next, &next, 16);
	in_proc->abi = abi_of_program(tid, in_proc);
	if (in_proc->instruction_pointer <= UINT32_MAX && proc_runs_refused_code(tid))
		return false;
	return in_proc->instruction_pointer != 0; /* Or it is a kernel thread. */
}

/*
 * An earlier stop, perhaps ours, has turned a timed wait into restart_syscall. The arguments are
 * still in their registers, and the kernel function that sleeps tells whose they are.
 */
static const char *name_of_resumed(pid_t tid, const struct proc_syscall *in_proc)
{
	AUTO_BUFFER struct buffer function = {0};

	/* i386 has two of each, for two sizes of time. */
	if (!abi_is_native(in_proc->abi) || in_proc->state != 'S' ||
	    proc_read(tid, "wchan", &function) < 0)
		return NULL;
	if (strstr(buffer_string(&function), "poll"))
		return syscall_number_by_name(in_proc->abi, "poll") >= 0 ? "poll" : NULL;
	/* futex_wait, the other call that sleeps there, has flags in place of this time-out. */
	if (strstr(function.data, "futex"))
		return in_proc->args[3] >= LOWEST_ADDRESS ? "futex" : NULL;
	/* The functions of a plain sleep count as the scheduler's, and are passed over. */
	if (strstr(function.data, "sleep") || strstr(function.data, "sys"))
		return in_proc->args[0] < LOWEST_ADDRESS ? "clock_nanosleep" : "nanosleep";
	return NULL;
}

static bool is_in(const struct proc_syscall *in_proc, const char *name)
{
	const struct syscall *syscall =
		in_proc->asleep ? syscall_by_number(in_proc->abi, in_proc->number) : NULL;

	return syscall && strcmp(syscall->name, name) == 0;
}

bool proc_syscall_read(pid_t tid, struct proc_syscall *in_proc)
{
	*in_proc = (struct proc_syscall){.resumed = NO_SYSCALL};
	if (!read_state_and_name(tid, in_proc))
		return false;
	in_proc->asleep = read_call(tid, in_proc);

	const char *name = is_in(in_proc, "restart_syscall") ? name_of_resumed(tid, in_proc) : NULL;
	if (name)
		in_proc->resumed = (uint64_t)syscall_number_by_name(in_proc->abi, name);
	return true;
}
