#include "tracer/arch/arch.h"

#include <asm/perf_regs.h>
#include <errno.h>
#include <linux/audit.h>
#include <sys/ptrace.h>

#define CODE_SEGMENT_32 0x23
#define CALL_INSTRUCTION_SIZE 2
#define AT(name) offsetof(struct user_regs_struct, name)

static const size_t argument_offsets[][SYSCALL_MAX_ARGS] = {
	[ABI_X86_64] = {AT(rdi), AT(rsi), AT(rdx), AT(r10), AT(r8), AT(r9)},
	[ABI_I386] = {AT(rbx), AT(rcx), AT(rdx), AT(rsi), AT(rdi), AT(rbp)},
};

static size_t argument_offset(enum abi abi, unsigned index)
{
	return argument_offsets[abi == ABI_I386 ? ABI_I386 : ABI_X86_64][index];
}

static uint64_t register_at(const struct registers *registers, size_t offset)
{
	uint64_t value;

	memcpy(&value, (const char *)&registers->saved + offset, sizeof value);
	return value;
}

static int change_register(pid_t tid, size_t offset, uint64_t value)
{
	return ptrace(PTRACE_POKEUSER, tid, offset, value) < 0 ? -errno : 0;
}

/* Unlike PTRACE_GETREGSET, these use the 64-bit layout for every thread. */
int arch_get_registers(pid_t tid, struct registers *registers)
{
	return ptrace(PTRACE_GETREGS, tid, NULL, &registers->saved) < 0 ? -errno : 0;
}

int arch_set_registers(pid_t tid, const struct registers *registers)
{
	return ptrace(PTRACE_SETREGS, tid, NULL, &registers->saved) < 0 ? -errno : 0;
}

enum abi arch_abi_of(uint32_t audit_arch)
{
	return audit_arch == AUDIT_ARCH_I386 ? ABI_I386 : ABI_X86_64;
}

enum abi arch_code_abi(const struct registers *registers)
{
	return registers->saved.cs == CODE_SEGMENT_32 ? ABI_I386 : ABI_X86_64;
}

uint64_t arch_call_number(const struct registers *registers)
{
	return (uint64_t)(int32_t)registers->saved.orig_rax;
}

uint64_t arch_call_argument(const struct registers *registers, enum abi abi, unsigned index)
{
	uint64_t value = register_at(registers, argument_offset(abi, index));

	return abi == ABI_I386 ? (uint32_t)value : value;
}

int64_t arch_call_result(const struct registers *registers, enum abi abi)
{
	return abi == ABI_I386 ? (int32_t)registers->saved.rax : (int64_t)registers->saved.rax;
}

remote_ptr arch_stack_pointer(const struct registers *registers)
{
	return registers->saved.rsp;
}

remote_ptr arch_instruction_pointer(const struct registers *registers)
{
	return registers->saved.rip;
}

remote_ptr arch_fs_base(const struct registers *registers)
{
	return registers->saved.fs_base;
}

remote_ptr arch_gs_base(const struct registers *registers)
{
	return registers->saved.gs_base;
}

int arch_get_vector(pid_t tid, unsigned number, uint64_t *value)
{
	struct user_fpregs_struct vectors;

	if (ptrace(PTRACE_GETFPREGS, tid, NULL, &vectors) < 0)
		return -errno;
	memcpy(value, &vectors.xmm_space[(size_t)number * 4], sizeof *value);
	return 0;
}

void arch_unwind_registers(const struct registers *registers, struct unwind_registers *unwind)
{
	const struct user_regs_struct *r = &registers->saved;
	bool in_syscall = arch_call_number(registers) != NO_SYSCALL;

	if (arch_code_abi(registers) == ABI_I386) {
		*unwind = (struct unwind_registers){
			.abi = ABI_I386,
			.in_syscall = in_syscall,
			.sp = 4,
			.fp = 5,
			.ip = 8,
			.value = {(uint32_t)r->rax, (uint32_t)r->rcx, (uint32_t)r->rdx,
				  (uint32_t)r->rbx, (uint32_t)r->rsp, (uint32_t)r->rbp,
				  (uint32_t)r->rsi, (uint32_t)r->rdi, (uint32_t)r->rip}};
		return;
	}
	*unwind = (struct unwind_registers){
		.abi = ABI_X86_64,
		.in_syscall = in_syscall,
		.fp = 6,
		.sp = 7,
		.ip = 16,
		.value = {r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi, r->rbp, r->rsp, r->r8,
			  r->r9, r->r10, r->r11, r->r12, r->r13, r->r14, r->r15, r->rip}};
}

void arch_unwind_registers_of_sleeper(enum abi abi, remote_ptr ip, remote_ptr sp,
				      const uint64_t *args, struct unwind_registers *unwind)
{
	static const uint8_t dwarf_numbers[][SYSCALL_MAX_ARGS] = {
		[ABI_X86_64] = {5, 4, 1, 10, 8, 9},
		[ABI_I386] = {3, 1, 2, 6, 7, 5},
	};
	struct registers registers = {{.rip = ip, .rsp = sp, .orig_rax = args ? 0 : NO_SYSCALL}};

	registers.saved.cs = abi == ABI_I386 ? CODE_SEGMENT_32 : 0;
	arch_unwind_registers(&registers, unwind);
	unwind->unknown = ~(UINT64_C(1) << unwind->ip | UINT64_C(1) << unwind->sp);
	for (unsigned i = 0; args && i < SYSCALL_MAX_ARGS; i++) {
		unwind->value[dwarf_numbers[unwind->abi][i]] = args[i];
		unwind->unknown &= ~(UINT64_C(1) << dwarf_numbers[unwind->abi][i]);
	}
}

uint64_t arch_sampled_registers(bool for_unwinding)
{
	uint64_t general = ((1 << PERF_REG_X86_SP) - 1) | 0xff << PERF_REG_X86_R8;

	return 1 << PERF_REG_X86_SP | 1 << PERF_REG_X86_IP | (for_unwinding ? general : 0);
}

void arch_unwind_sampled_registers(bool is_32_bit, uint64_t mask, const uint64_t *values,
				   struct unwind_registers *unwind)
{
	static const size_t in_perf_order[] = {
		AT(rax), AT(rbx), AT(rcx), AT(rdx), AT(rsi),
		AT(rdi), AT(rbp), AT(rsp), AT(rip), [PERF_REG_X86_R8] = AT(r8),
		AT(r9),  AT(r10), AT(r11), AT(r12), AT(r13),
		AT(r14), AT(r15)};
	struct registers registers = {
		{.orig_rax = NO_SYSCALL, .cs = is_32_bit ? CODE_SEGMENT_32 : 0}};

	for (size_t i = 0; i < ARRAY_LENGTH(in_perf_order); i++) {
		if (mask >> i & 1)
			memcpy((char *)&registers.saved + in_perf_order[i], values++,
			       sizeof *values);
	}
	arch_unwind_registers(&registers, unwind);
	if (mask != arch_sampled_registers(true))
		unwind->unknown = ~(UINT64_C(1) << unwind->ip | UINT64_C(1) << unwind->sp);
}

int arch_change_call_number(pid_t tid, uint64_t number)
{
	return change_register(tid, AT(orig_rax), number);
}

int arch_change_argument(pid_t tid, enum abi abi, unsigned index, uint64_t value)
{
	return change_register(tid, argument_offset(abi, index), value);
}

int arch_change_result(pid_t tid, int64_t result)
{
	return change_register(tid, AT(rax), (uint64_t)result);
}

int arch_change_instruction_pointer(pid_t tid, remote_ptr address)
{
	return change_register(tid, AT(rip), address);
}

struct bytes arch_call_instruction(enum abi abi)
{
	static const uint8_t int_0x80[] = {0xcd, 0x80};
	static const uint8_t syscall[] = {0x0f, 0x05};

	return (struct bytes){abi == ABI_I386 ? int_0x80 : syscall, CALL_INSTRUCTION_SIZE};
}

bool arch_code_makes_call(struct bytes code, uint32_t number)
{
	/* Compilers may load the number into any register first, but do so close by. */
	const size_t reach = 64;
	struct bytes wanted = arch_call_instruction(ABI_NATIVE);
	const uint8_t *end = code.data + code.length;

	for (const uint8_t *call = code.data;
	     (call = memmem(call, (size_t)(end - call), wanted.data, wanted.length)); call++) {
		const uint8_t *at = call - min_u64(reach, (size_t)(call - code.data));

		for (; at + 1 + sizeof number <= call; at++) {
			bool is_move = (*at & 0xf8) == 0xb8 || *at == 0xc0;

			if (is_move && memcmp(at + 1, &number, sizeof number) == 0)
				return true;
		}
	}
	return false;
}

void arch_rewind_call(struct registers *registers)
{
	registers->saved.rip -= CALL_INSTRUCTION_SIZE;
	registers->saved.rax = registers->saved.orig_rax;
	registers->saved.orig_rax = NO_SYSCALL;
}

void arch_prepare_call(struct registers *registers, enum abi abi, remote_ptr instruction,
		       uint64_t number, const uint64_t args[SYSCALL_MAX_ARGS])
{
	registers->saved.rip = instruction;
	registers->saved.rax = number;
	/* Or the kernel would restart the call that was interrupted. */
	registers->saved.orig_rax = NO_SYSCALL;
	for (unsigned i = 0; i < SYSCALL_MAX_ARGS; i++)
		memcpy((char *)&registers->saved + argument_offset(abi, i), &args[i],
		       sizeof args[i]);
}
