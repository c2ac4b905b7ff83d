/* 64-bit ARM. arch/arch.h says what each function is for. */
#pragma once

#include "arch/arch.h"

#define INSTRUCTION_SIZE UINT64_C(4)
#define SUPERVISOR_CALL 0xd4000001U /* svc #0 */

/* These are DWARF's numbers and the kernel's words alike. */
enum {
	X0 = 0,
	X8 = 8,
	X19 = 19,
	X28 = 28,
	FP = 29,
	LR = 30,
	SP = 31,
	PC = 32,
};

extern const struct arch arch_aarch64;

/* 0, which is no instruction, if it cannot be read. */
uint32_t aarch64_instruction_at(struct source *memory, remote_ptr address);

static inline int64_t signed_field(uint32_t instruction, unsigned first_bit, unsigned width)
{
	return (int32_t)(instruction << (32 - first_bit - width)) >> (32 - width);
}

static inline bool is_direct_call(uint32_t instruction)
{
	return instruction >> 26 == 0x25;
}

/* bl, or blr with or without authentication. */
static inline bool is_call(uint32_t instruction)
{
	return is_direct_call(instruction) || (instruction & 0xfefff000) == 0xd63f0000;
}

/* movz of NUMBER into any register, of either width. */
static inline bool loads_number(uint32_t instruction, uint32_t number)
{
	return (instruction & 0x7fffffe0) == (0x52800000 | number << 5);
}

size_t aarch64_parse_operands(const char *text, unsigned word_size, struct sdt_operand *operands,
			      size_t limit);

bool aarch64_follows_call(struct source *memory, remote_ptr address);
bool aarch64_follows_syscall(struct source *memory, remote_ptr address);
remote_ptr aarch64_direct_call_target(struct source *memory, remote_ptr address);
bool aarch64_is_jump_stub(struct source *memory, remote_ptr address);
remote_ptr aarch64_find_link(struct source *memory, remote_ptr ip, remote_ptr callers_return);
bool aarch64_find_signal_context(struct source *memory, enum abi abi, remote_ptr address,
				 bool at_its_end, struct signal_context *context);
bool aarch64_makes_call(struct bytes code, uint32_t number);

bool aarch64_frame_size(struct source *memory, remote_ptr start, uint64_t *size);
bool aarch64_shape_from_epilogue(struct source *memory, remote_ptr ip, bool follows_call,
				 unsigned step_limit, struct frame_shape *shape);
bool aarch64_shape_from_prologue(struct source *memory, remote_ptr start, remote_ptr ip,
				 struct frame_shape *shape);
