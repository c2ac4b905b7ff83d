/* One frame's registers during a walk, and the stack that they are recovered from. */
#pragma once

#include "arch/signing.h"
#include "unwind/unwinder.h"

#define STACK_WINDOW_SIZE 65536

/* A copy of part of a thread's stack: a read costs a system call, whatever its size. */
struct stack_window {
	struct source *memory;
	remote_ptr start;
	size_t length;
	uint8_t bytes[STACK_WINDOW_SIZE];
};

struct cursor {
	/* A register whose bit is in `saved` has its address here: most are never needed. */
	struct unwind_registers registers;
	uint64_t saved;
	uint64_t lost;
	unsigned word_size;
	struct stack_window *stack;
};

/* Starts at the innermost frame. EXPECTED_SIZE is how much stack the walk may need, or 0. */
void cursor_start(struct cursor *cursor, const struct unwind_registers *registers,
		  struct stack_window *stack, struct source *memory, size_t expected_size);

bool cursor_read_word(const struct cursor *cursor, remote_ptr address, uint64_t *word);
bool cursor_get(const struct cursor *cursor, uint64_t number, uint64_t *value);

static inline bool cursor_read_return_address(const struct cursor *cursor, remote_ptr slot,
					      remote_ptr *ip)
{
	if (!cursor_read_word(cursor, slot, ip))
		return false;
	*ip = without_signature(*ip);
	return true;
}

static inline bool cursor_get_ip(const struct cursor *cursor, remote_ptr *ip)
{
	if (!cursor_get(cursor, cursor->registers.ip, ip))
		return false;
	*ip = without_signature(*ip);
	return true;
}

static inline uint64_t cursor_wrap(const struct cursor *cursor, uint64_t value)
{
	return cursor->word_size == 4 ? (uint32_t)value : value;
}

static inline void cursor_set(struct cursor *cursor, unsigned number, uint64_t value)
{
	cursor->registers.value[number] = cursor_wrap(cursor, value);
	cursor->saved &= ~(UINT64_C(1) << number);
	cursor->lost &= ~(UINT64_C(1) << number);
}

static inline void cursor_set_saved_at(struct cursor *cursor, unsigned number, remote_ptr address)
{
	cursor_set(cursor, number, address);
	cursor->saved |= UINT64_C(1) << number;
}

static inline void cursor_set_lost(struct cursor *cursor, unsigned number)
{
	cursor->lost |= UINT64_C(1) << number;
}
