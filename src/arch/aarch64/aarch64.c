#include "arch/aarch64/aarch64.h"

#include "abi/names.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#define BIT(number) (UINT64_C(1) << (number))

/* The kernel's struct pt_regs goes on with these. ptrace gives neither with the rest. */
enum {
	PSTATE = PC + 1,
	ORIGINAL_X0,
	CALL_NUMBER,
};

#define IN_ORDER                                                                                   \
	{                                                                                          \
		0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22,  \
			23, 24, 25, 26, 27, 28, 29, 30, 31, 32                                     \
	}

static const struct arch_abi aarch64 = {
	.argument_words = {ORIGINAL_X0, 1, 2, 3, 4, 5},
	.dwarf_words = IN_ORDER,
	.fp = FP,
	.sp = SP,
	.ip = PC,
	.link = LR,
	.preserved = (BIT(LR) - BIT(X19)) | BIT(SP) | BIT(PC),
	.call_instruction = {(const uint8_t *)"\x01\x00\x00\xd4", INSTRUCTION_SIZE},
};

static const uint8_t perf_words[] = IN_ORDER;

static enum abi code_abi(const struct registers *registers)
{
	(void)registers;
	return ABI_AARCH64;
}

static remote_ptr segment_base(const struct registers *registers, enum sdt_segment segment)
{
	(void)registers, (void)segment;
	return 0;
}

#ifdef __aarch64__
#define X7 7
#define GENERAL_SIZE (ORIGINAL_X0 * sizeof(uint64_t))

/* A 32-bit thread has a shorter set. */
static int transfer(int request, pid_t tid, long set, void *contents, size_t size)
{
	struct iovec vector = {contents, size};

	if (ptrace(request, tid, set, &vector) < 0)
		return -errno;
	return vector.iov_len == size ? 0 : -ENOEXEC;
}

static int set_call_number(pid_t tid, uint64_t number)
{
	return transfer(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL, &(int){(int)number},
			sizeof(int));
}

static int get_registers(pid_t tid, struct registers *registers)
{
	int error = transfer(PTRACE_GETREGSET, tid, NT_PRSTATUS, registers->words, GENERAL_SIZE);
	int number = -1;

	if (error)
		return error;
	error = transfer(PTRACE_GETREGSET, tid, NT_ARM_SYSTEM_CALL, &number, sizeof number);
	registers->words[ORIGINAL_X0] = registers->words[X0];
	registers->words[CALL_NUMBER] = (uint64_t)number;
	return error;
}

/* At the stops of a call, x7 says which stop it is. Its true value is out of reach. */
static int set_registers(pid_t tid, const struct registers *registers)
{
	struct registers wanted = *registers, now;
	int error = transfer(PTRACE_GETREGSET, tid, NT_PRSTATUS, now.words, GENERAL_SIZE);

	if (error)
		return error;
	wanted.words[X7] = now.words[X7];
	error = transfer(PTRACE_SETREGSET, tid, NT_PRSTATUS, wanted.words, GENERAL_SIZE);
	return error ? error
		     : set_call_number(tid, wanted.call_is_forgotten ? NO_SYSCALL
								     : wanted.words[CALL_NUMBER]);
}

static int set_word(pid_t tid, unsigned word, uint64_t value)
{
	struct registers now;

	if (word == CALL_NUMBER)
		return set_call_number(tid, value);

	int error = transfer(PTRACE_GETREGSET, tid, NT_PRSTATUS, now.words, GENERAL_SIZE);
	now.words[word == ORIGINAL_X0 ? X0 : word] = value;
	return error ? error
		     : transfer(PTRACE_SETREGSET, tid, NT_PRSTATUS, now.words, GENERAL_SIZE);
}

static int get_vector(pid_t tid, unsigned number, uint64_t *low_bytes)
{
	struct user_fpsimd_struct vectors = {0};
	int error = transfer(PTRACE_GETREGSET, tid, NT_PRFPREG, &vectors, sizeof vectors);

	*low_bytes = (uint64_t)vectors.vregs[number];
	return error;
}

static bool is_call_instruction(pid_t tid, remote_ptr address)
{
	return (uint32_t)ptrace(PTRACE_PEEKTEXT, tid, address, NULL) == SUPERVISOR_CALL;
}

/*
 * The kernel gives its copy of the first argument only at a stop that a filter has made, and tells
 * that by the stop's siginfo. Setting the call's number, for /proc to show it, would overwrite it.
 */
static bool get_first_argument(pid_t tid, uint64_t *argument)
{
	siginfo_t original;
	siginfo_t filtered = {.si_signo = SIGTRAP, .si_code = SIGTRAP | PTRACE_EVENT_SECCOMP << 8};
	struct __ptrace_syscall_info info = {0};

	if (ptrace(PTRACE_GETSIGINFO, tid, NULL, &original) < 0 ||
	    ptrace(PTRACE_SETSIGINFO, tid, NULL, &filtered) < 0)
		return false;
	ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof info, &info);
	ptrace(PTRACE_SETSIGINFO, tid, NULL, &original);
	*argument = info.seccomp.args[0];
	return info.op == PTRACE_SYSCALL_INFO_SECCOMP;
}

/*
 * Before it reports a signal or an interrupt, the kernel forgets the call. If that is to be
 * restarted, it also goes back to the instruction, and puts the first argument back.
 */
static bool recover_call(pid_t tid, struct registers *registers)
{
	uint64_t *words = registers->words;

	if (words[CALL_NUMBER] == NO_SYSCALL) {
		if (!is_call_instruction(tid, words[PC] - INSTRUCTION_SIZE)) {
			if (!is_call_instruction(tid, words[PC]))
				return true;
			registers->is_rewound = true;
			words[PC] += INSTRUCTION_SIZE;
			words[X0] = (uint64_t)-ERRNO_RESTARTNOHAND;
		}
		registers->call_is_forgotten = true;
		words[CALL_NUMBER] = words[X8];
	}
	return registers->is_rewound || get_first_argument(tid, &words[ORIGINAL_X0]);
}
#endif

const struct arch arch_aarch64 = {
	.native = ABI_AARCH64,
	.compat = ABI_AARCH64,
	.refused_machine = EM_ARM,
	.refused_name = "32-bit ARM",
	.abis = {[ABI_AARCH64] = &aarch64},
	.request_word = X8,
	.number_word = CALL_NUMBER,
	.result_word = X0,
	.ip_word = PC,
	.sp_word = SP,
	.runtimes = {.goroutine_register = X28,
		     .go_clock_sp_register = 20,
		     .go_cgo_goroutine_slot = 0,
		     .go_outer_callback_slot = 2,
		     .java_bytecode_slot = 9},
	.nop = 0xd503201f,
	.breakpoint = 0xd4200000,
	.breakpoint_size = INSTRUCTION_SIZE,
	.parse_operands = aarch64_parse_operands,
	.follows_call = aarch64_follows_call,
	.follows_syscall = aarch64_follows_syscall,
	.direct_call_target = aarch64_direct_call_target,
	.is_jump_stub = aarch64_is_jump_stub,
	.find_link = aarch64_find_link,
	.frame_size = aarch64_frame_size,
	.find_signal_context = aarch64_find_signal_context,
	.shape_from_epilogue = aarch64_shape_from_epilogue,
	.shape_from_prologue = aarch64_shape_from_prologue,
	.makes_call = aarch64_makes_call,
	.perf_words = perf_words,
	.perf_position = BIT(SP) | BIT(PC),
	.perf_general = BIT(SP) - 1,
	.code_abi = code_abi,
	.segment_base = segment_base,
#ifdef __aarch64__
	.get_registers = get_registers,
	.set_registers = set_registers,
	.set_word = set_word,
	.get_vector = get_vector,
	.recover_call = recover_call,
#endif
};
