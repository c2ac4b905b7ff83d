/* A live thread's registers, by what they are for. Errors are negative errno values. */
#pragma once

#include "arch/arch.h"

int arch_get_registers(pid_t tid, struct registers *registers);
int arch_set_registers(pid_t tid, const struct registers *registers);

/* The ABI of the running code, which a single call need not share. */
enum abi arch_code_abi(const struct registers *registers);
/* The call that the thread is in or is just leaving, or NO_SYSCALL. */
uint64_t arch_call_number(const struct registers *registers);
uint64_t arch_call_argument(const struct registers *registers, enum abi abi, unsigned index);
int64_t arch_call_result(const struct registers *registers, enum abi abi);
remote_ptr arch_stack_pointer(const struct registers *registers);
remote_ptr arch_instruction_pointer(const struct registers *registers);

void arch_unwind_registers(const struct registers *registers, struct unwind_registers *unwind);
/* For a thread that is not stopped: what is known from its call. ARGS is NULL outside one. */
void arch_unwind_registers_of_sleeper(enum abi abi, remote_ptr ip, remote_ptr sp,
				      const uint64_t *args, struct unwind_registers *unwind);
/* From a sample of perf's. VALUES has one for each bit of MASK. */
void arch_unwind_sampled_registers(bool is_32_bit, uint64_t mask, const uint64_t *values,
				   struct unwind_registers *unwind);

/* These change one register of a stopped thread. NO_SYSCALL on entry skips the call. */
int arch_change_call_number(pid_t tid, uint64_t number);
int arch_change_argument(pid_t tid, enum abi abi, unsigned index, uint64_t value);
int arch_change_result(pid_t tid, int64_t result);
int arch_change_instruction_pointer(pid_t tid, remote_ptr address);

/* Turns registers from a call's entry into those from just before its instruction. */
void arch_rewind_call(struct registers *registers);
/* Sets registers up to make a call with the instruction at INSTRUCTION. */
void arch_prepare_call(struct registers *registers, enum abi abi, remote_ptr instruction,
		       uint64_t number, const uint64_t args[SYSCALL_MAX_ARGS]);

/* Whether a call's result takes the place of its first argument, as on aarch64. */
bool arch_loses_first_argument(void);
/*
 * Such a kernel has also forgotten the call when it reports a signal or an interrupt, and no result
 * can make it restart one then. These registers say what x86's would, on every architecture.
 */
bool arch_get_call_registers(pid_t tid, struct registers *registers);
void arch_supply_result(struct registers *registers, int64_t result);
