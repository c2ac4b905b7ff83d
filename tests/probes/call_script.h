/*
 * Calls that tests/described/samples.py has made up, for perform_calls.c and the fuzzer. Each is a
 * header and then its pieces of memory: a 16-bit length and that many bytes. Piece N ends where
 * slot N ends, the rest of each slot is zero, and what lies between slots is unmapped.
 */
#ifndef UTRACE_TESTS_CALL_SCRIPT_H
#define UTRACE_TESTS_CALL_SCRIPT_H

#include <stdint.h>

#define SCRIPT_ARENA 0x20000000UL
#define SLOT_SIZE 0x3000UL
#define SLOT_STRIDE 0x4000UL
#define SLOT_COUNT 32U

struct __attribute__((packed)) scripted_call {
	uint8_t abi;
	uint8_t piece_count;
	uint16_t number;
	uint32_t options; /* For the fuzzer only, like the result. */
	int64_t result;
	uint64_t args[6];
};

#endif
