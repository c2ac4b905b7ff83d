/*
 * All that names a register or an instruction.
 *
 * An architecture is a table, and the table is chosen at run time: by the ABI of a thread, of a
 * file or of a recording. So any host can read any machine's code and stacks. Only the functions
 * that ask the kernel for registers need the host's own table, and they are in registers.h.
 *
 * To add an architecture, add its ABIs to abi/abi.h, a folder here that fills the table in, and its
 * numbers to syscalls/.
 */
#pragma once

#include "arch/operand.h"
#include "event/source.h"

#include <sys/types.h>

#define REGISTER_LIMIT 36
#define UNWIND_REGISTER_LIMIT 33

/* A stopped thread's registers. The table says which word is which. */
struct registers {
	uint64_t words[REGISTER_LIMIT];
	/* See arch_get_call_registers. */
	bool call_is_forgotten, is_rewound;
};

/* The same by their DWARF numbers in one ABI, and which of them have a role. */
struct unwind_registers {
	enum abi abi; /* Of the running code, which a single call need not share. */
	uint8_t ip, sp, fp, link;
	bool in_syscall;  /* Stopped at a call, not by a signal: the ip follows its instruction. */
	bool has_called;  /* The ip is a return address. */
	uint64_t unknown; /* A bit for each value that could not be had. */
	uint64_t value[UNWIND_REGISTER_LIMIT];
};

/* How one ABI uses the registers. */
struct arch_abi {
	uint8_t argument_words[SYSCALL_MAX_ARGS];
	uint8_t dwarf_words[UNWIND_REGISTER_LIMIT]; /* For each DWARF number up to the ip's. */
	uint8_t ip, sp, fp;                         /* DWARF numbers. */
	uint8_t link; /* Where a call leaves its return address, or 0 if on the stack. */
	/* A bit for each DWARF number that a call leaves alone, and for sp and ip. */
	uint64_t preserved;
	struct bytes call_instruction;
};

/* Where the kernel has saved the registers of the code that a signal interrupted. */
struct signal_context {
	int64_t offset;       /* From the stack pointer. */
	const uint8_t *slots; /* For each DWARF number up to the ip's, its word from there. */
};

/* Where a frame keeps its caller's registers. The CFA is the caller's stack pointer. */
struct frame_shape {
	bool is_outermost;
	uint8_t cfa_register;
	int32_t cfa_offset;
	uint64_t saved; /* A bit for each DWARF number. The ip's is for the return address. */
	int32_t saved_at[UNWIND_REGISTER_LIMIT]; /* From the CFA. */
};

/* What differs in the runtimes of languages. A slot is a number of words. */
struct arch_runtimes {
	uint8_t goroutine_register;     /* Its DWARF number. */
	uint8_t go_clock_sp_register;   /* Has the sp while the time is read on another stack. */
	uint8_t go_cgo_goroutine_slot;  /* Of the two that asmcgocall keeps at its sp. */
	uint8_t go_outer_callback_slot; /* From cgocallback's sp. */
	uint8_t java_bytecode_slot;     /* Below an interpreted frame's pointer. */
	bool zgc_shift_varies;
};

struct arch {
	enum abi native, compat; /* The second runs 32-bit programs. */
	/* Of 32-bit programs that the kernel runs, if we have no ABI for them. */
	uint16_t refused_machine;
	const char *refused_name;
	const struct arch_abi *abis[ABI_COUNT];
	/* A call's number before its instruction, and during it. */
	uint8_t request_word, number_word;
	uint8_t result_word, ip_word, sp_word;
	unsigned red_zone; /* A function may use this much below its stack pointer. */
	bool strict_mode_takes_clock;
	struct arch_runtimes runtimes;

	/* A marker is a nop. Its breakpoint has the same size, and a trap may move the ip on. */
	uint32_t nop, breakpoint;
	unsigned breakpoint_size, trap_ip_offset;
	/* Counts the operands in TEXT, and stores up to LIMIT. Symbols point into TEXT. */
	size_t (*parse_operands)(const char *text, unsigned word_size, struct sdt_operand *operands,
				 size_t limit);

	/* Whether the instruction that ends at ADDRESS can be a call, or a system call. */
	bool (*follows_call)(struct source *memory, remote_ptr address);
	bool (*follows_syscall)(struct source *memory, remote_ptr address);
	/* What the instruction that ends at ADDRESS calls, if it is a direct call; else 0. */
	remote_ptr (*direct_call_target)(struct source *memory, remote_ptr address);
	/* Whether the code at ADDRESS only jumps through a pointer, as an entry of the PLT does. */
	bool (*is_jump_stub)(struct source *memory, remote_ptr address);
	/* Where the leaf at IP returns to, if its caller returns to CALLERS_RETURN; or 0. */
	remote_ptr (*find_link)(struct source *memory, remote_ptr ip, remote_ptr callers_return);
	/* From the stack pointer to the frame pointer, if START holds a plain prologue. */
	bool (*frame_size)(struct source *memory, remote_ptr start, uint64_t *size);
	/*
	 * Whether the function at START has set up a frame pointer when it reaches IP. NULL where
	 * that would not tell the caller's stack pointer.
	 */
	bool (*has_frame_pointer)(struct source *memory, enum abi abi, remote_ptr start,
				  remote_ptr ip);
	/*
	 * For native code with no table: by following it from IP to a return, or from START to IP.
	 * START may be 0, for a frame that has made a call.
	 */
	bool (*shape_from_epilogue)(struct source *memory, remote_ptr ip, bool follows_call,
				    unsigned step_limit, struct frame_shape *shape);
	bool (*shape_from_prologue)(struct source *memory, remote_ptr start, remote_ptr ip,
				    struct frame_shape *shape);
	/* True if the code that makes a handler's sigreturn call starts, or ends, at ADDRESS. */
	bool (*find_signal_context)(struct source *memory, enum abi abi, remote_ptr address,
				    bool at_its_end, struct signal_context *context);
	/* Whether CODE seems to make the native call NUMBER with an instruction of its own. */
	bool (*makes_call)(struct bytes code, uint32_t number);

	/* For perf's sample_regs_user: the word that each bit stands for, and two sets of bits. */
	const uint8_t *perf_words;
	uint64_t perf_position, perf_general;

	enum abi (*code_abi)(const struct registers *registers);
	remote_ptr (*segment_base)(const struct registers *registers, enum sdt_segment segment);
	/* NULL unless this is the host. They return 0 or a negative errno value. */
	int (*get_registers)(pid_t tid, struct registers *registers);
	int (*set_registers)(pid_t tid, const struct registers *registers);
	int (*set_word)(pid_t tid, unsigned word, uint64_t value);
	int (*get_vector)(pid_t tid, unsigned number, uint64_t *low_bytes);
	/* NULL also where a result has a register of its own, and calls are not forgotten. */
	bool (*recover_call)(pid_t tid, struct registers *registers);
};

const struct arch *arch_of(enum abi abi);
/* That of the machine that we run on, and so of a live run. */
const struct arch *arch_host(void);

static inline const struct arch_abi *arch_abi(enum abi abi)
{
	return arch_of(abi)->abis[abi];
}
