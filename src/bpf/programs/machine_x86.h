/* Part of machine.h. */
#pragma once

/* Those of enum abi. */
#define NATIVE_ABI 0
#define COMPAT_ABI 1
#define TS_COMPAT 0x2

/* The start of struct pt_regs is that of what ptrace gives. */
#define SAVED_REGISTERS_SIZE (21 * sizeof(uint64_t))

static __always_inline uint8_t abi_of_call(const struct task_struct *task)
{
	return task->thread_info.status & TS_COMPAT ? COMPAT_ABI : NATIVE_ABI;
}

static __always_inline bool runs_refused_code(const struct task_struct *task)
{
	return false;
}

/* -1 outside a call. */
static __always_inline int32_t number_of_call(const struct pt_regs *registers)
{
	return (int32_t)registers->orig_ax;
}

static __always_inline uint64_t instruction_pointer_of(const struct pt_regs *registers)
{
	return registers->ip;
}

static __always_inline uint64_t stack_pointer_of(const struct pt_regs *registers)
{
	return registers->sp;
}

static __always_inline uint64_t thread_pointer_of(const struct task_struct *task)
{
	return task->thread.fsbase;
}

static __always_inline void read_arguments(const struct pt_regs *registers, uint8_t abi,
					   uint64_t args[6])
{
	if (abi == NATIVE_ABI) {
		args[0] = registers->di;
		args[1] = registers->si;
		args[2] = registers->dx;
		args[3] = registers->r10;
		args[4] = registers->r8;
		args[5] = registers->r9;
	} else {
		args[0] = (uint32_t)registers->bx;
		args[1] = (uint32_t)registers->cx;
		args[2] = (uint32_t)registers->dx;
		args[3] = (uint32_t)registers->si;
		args[4] = (uint32_t)registers->di;
		args[5] = (uint32_t)registers->bp;
	}
}
