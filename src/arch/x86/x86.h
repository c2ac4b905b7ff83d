/* x86-64 and i386. arch/arch.h says what each function is for. */
#pragma once

#include "arch/arch.h"

extern const struct arch arch_x86;

size_t x86_parse_operands(const char *text, unsigned word_size, struct sdt_operand *operands,
			  size_t limit);

bool x86_follows_call(struct source *memory, remote_ptr address);
bool x86_follows_syscall(struct source *memory, remote_ptr address);
remote_ptr x86_direct_call_target(struct source *memory, remote_ptr address);
bool x86_is_jump_stub(struct source *memory, remote_ptr address);
bool x86_frame_size(struct source *memory, remote_ptr start, uint64_t *size);
bool x86_has_frame_pointer(struct source *memory, enum abi abi, remote_ptr start, remote_ptr ip);
bool x86_find_signal_context(struct source *memory, enum abi abi, remote_ptr address,
			     bool at_its_end, struct signal_context *context);
bool x86_makes_call(struct bytes code, uint32_t number);
bool x86_shape_from_epilogue(struct source *memory, remote_ptr ip, bool follows_call,
			     unsigned step_limit, struct frame_shape *shape);
bool x86_shape_from_prologue(struct source *memory, remote_ptr start, remote_ptr ip,
			     struct frame_shape *shape);
