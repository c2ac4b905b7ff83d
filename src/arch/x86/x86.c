#include "arch/x86/x86.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/user.h>

#define CODE_SEGMENT_32 0x23
#define BIT(number) (UINT64_C(1) << (number))

/* The words of the kernel's struct user_regs_struct. */
/* clang-format off */
enum {
	R15, R14, R13, R12, RBP, RBX, R11, R10, R9, R8, RAX, RCX, RDX, RSI, RDI, ORIG_RAX, RIP, CS,
	EFLAGS, RSP, SS, FS_BASE, GS_BASE
};
/* clang-format on */

static const struct arch_abi x86_64 = {
	.argument_words = {RDI, RSI, RDX, R10, R8, R9},
	.dwarf_words = {RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14,
			R15, RIP},
	.fp = 6,
	.sp = 7,
	.ip = 16,
	.preserved = BIT(3) | BIT(6) | BIT(7) | BIT(12) | BIT(13) | BIT(14) | BIT(15) | BIT(16),
	.call_instruction = {(const uint8_t *)"\x0f\x05", 2}, /* syscall */
};

static const struct arch_abi x86_32 = {
	.argument_words = {RBX, RCX, RDX, RSI, RDI, RBP},
	.dwarf_words = {RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, RIP},
	.sp = 4,
	.fp = 5,
	.ip = 8,
	.preserved = BIT(3) | BIT(4) | BIT(5) | BIT(6) | BIT(7) | BIT(8),
	.call_instruction = {(const uint8_t *)"\xcd\x80", 2}, /* int $0x80 */
};

/* In the order of the kernel's enum perf_event_x86_regs. */
static const uint8_t perf_words[] = {
	RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, RIP, [16] = R8, R9, R10, R11, R12, R13, R14, R15};

static enum abi code_abi(const struct registers *registers)
{
	return registers->words[CS] == CODE_SEGMENT_32 ? ABI_I386 : ABI_X86_64;
}

static remote_ptr segment_base(const struct registers *registers, enum sdt_segment segment)
{
	return segment == SDT_FLAT ? 0 : registers->words[segment == SDT_FS ? FS_BASE : GS_BASE];
}

#ifdef __x86_64__
/* Unlike PTRACE_GETREGSET, these use the 64-bit layout for every thread. */
static int get_registers(pid_t tid, struct registers *registers)
{
	return ptrace(PTRACE_GETREGS, tid, NULL, registers->words) < 0 ? -errno : 0;
}

static int set_registers(pid_t tid, const struct registers *registers)
{
	return ptrace(PTRACE_SETREGS, tid, NULL, registers->words) < 0 ? -errno : 0;
}

static int set_word(pid_t tid, unsigned word, uint64_t value)
{
	return ptrace(PTRACE_POKEUSER, tid, word * sizeof value, value) < 0 ? -errno : 0;
}

static int get_vector(pid_t tid, unsigned number, uint64_t *low_bytes)
{
	struct user_fpregs_struct vectors;

	if (ptrace(PTRACE_GETFPREGS, tid, NULL, &vectors) < 0)
		return -errno;
	memcpy(low_bytes, &vectors.xmm_space[(size_t)number * 4], sizeof *low_bytes);
	return 0;
}
#endif

const struct arch arch_x86 = {
	.native = ABI_X86_64,
	.compat = ABI_I386,
	.abis = {[ABI_X86_64] = &x86_64, [ABI_I386] = &x86_32},
	.request_word = RAX,
	.number_word = ORIG_RAX,
	.result_word = RAX,
	.ip_word = RIP,
	.sp_word = RSP,
	.red_zone = 128,
	.strict_mode_takes_clock = true,
	.runtimes = {.goroutine_register = 14,
		     .go_cgo_goroutine_slot = 1,
		     .java_bytecode_slot = 8,
		     .zgc_shift_varies = true},
	.nop = 0x90,
	.breakpoint = 0xcc,
	.breakpoint_size = 1,
	.trap_ip_offset = 1,
	.parse_operands = x86_parse_operands,
	.follows_call = x86_follows_call,
	.follows_syscall = x86_follows_syscall,
	.direct_call_target = x86_direct_call_target,
	.is_jump_stub = x86_is_jump_stub,
	.frame_size = x86_frame_size,
	.has_frame_pointer = x86_has_frame_pointer,
	.find_signal_context = x86_find_signal_context,
	.shape_from_epilogue = x86_shape_from_epilogue,
	.shape_from_prologue = x86_shape_from_prologue,
	.makes_call = x86_makes_call,
	.perf_words = perf_words,
	.perf_position = BIT(7) | BIT(8),
	.perf_general = 0x7f | 0xff << 16,
	.code_abi = code_abi,
	.segment_base = segment_base,
#ifdef __x86_64__
	.get_registers = get_registers,
	.set_registers = set_registers,
	.set_word = set_word,
	.get_vector = get_vector,
#endif
};
