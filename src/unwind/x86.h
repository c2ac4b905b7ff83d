/* What the unwinder knows of x86 machine code, for where there are no tables. */
#ifndef UTRACE_UNWIND_X86_H
#define UTRACE_UNWIND_X86_H

#include "unwind/cursor.h"

#define SYSCALL_INSTRUCTION_SIZE 2

/* A bit for each register that a call leaves as it was, and for the sp and the ip. */
static inline uint64_t x86_preserved_registers(enum abi abi)
{
	/* ebx, esp, ebp, esi, edi and eip; or rbx, rbp, rsp, r12 to r15 and rip. */
	return abi == ABI_I386 ? 0x1f8 : 0x1f0c8;
}

/* Whether the instruction that ends at ADDRESS can be a call, or a system call. */
bool x86_follows_call(struct source *memory, remote_ptr address);
bool x86_follows_syscall(struct source *memory, remote_ptr address);

/* What the instruction that ends at ADDRESS calls, if it is a direct call; else 0. */
remote_ptr x86_direct_call_target(struct source *memory, remote_ptr address);
/* Whether the code at ADDRESS only jumps through a pointer, as an entry of the PLT does. */
bool x86_is_jump_stub(struct source *memory, remote_ptr address);

/* From the stack pointer to the frame pointer, if the 64-bit code at START is a plain prologue. */
bool x86_frame_size(struct source *memory, remote_ptr start, uint64_t *size);

/* Whether the function at START has set up a frame pointer by the time that it reaches IP. */
bool x86_has_frame_pointer(struct source *memory, enum abi abi, remote_ptr start, remote_ptr ip);

/* Whether the code that makes the sigreturn call for a handler starts, or ends, at ADDRESS. */
bool x86_is_signal_return(struct source *memory, enum abi abi, remote_ptr address, bool at_its_end);

/* Moves the cursor from such an ADDRESS to the interrupted code. */
bool x86_leave_signal_frame(struct cursor *cursor, remote_ptr address, bool at_its_end);

#endif
