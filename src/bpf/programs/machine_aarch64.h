/* Part of machine.h. */
#pragma once

/* Those of enum abi. The second never runs here. */
#define NATIVE_ABI 2
#define COMPAT_ABI 1
#define TIF_32BIT 22

/* The start of struct pt_regs, up to the call's number. */
#define SAVED_REGISTERS_SIZE (36 * sizeof(uint64_t))

static __always_inline uint8_t abi_of_call(const struct task_struct *task)
{
	return NATIVE_ABI;
}

static __always_inline bool runs_refused_code(const struct task_struct *task)
{
	return task->thread_info.flags >> TIF_32BIT & 1;
}

/* -1 outside a call. */
static __always_inline int32_t number_of_call(const struct pt_regs *registers)
{
	return registers->syscallno;
}

static __always_inline uint64_t instruction_pointer_of(const struct pt_regs *registers)
{
	return registers->pc;
}

static __always_inline uint64_t stack_pointer_of(const struct pt_regs *registers)
{
	return registers->sp;
}

static __always_inline uint64_t thread_pointer_of(const struct task_struct *task)
{
	return task->thread.uw.tp_value;
}

static __always_inline void read_arguments(const struct pt_regs *registers, uint8_t abi,
					   uint64_t args[6])
{
	args[0] = registers->orig_x0;
	args[1] = registers->regs[1];
	args[2] = registers->regs[2];
	args[3] = registers->regs[3];
	args[4] = registers->regs[4];
	args[5] = registers->regs[5];
}
