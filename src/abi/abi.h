/* The calling conventions that a traced thread can use. */
#ifndef UTRACE_ABI_ABI_H
#define UTRACE_ABI_ABI_H

#include <stdint.h>

/* Recordings store these values. */
enum abi {
	ABI_X86_64,
	ABI_I386,
	ABI_COUNT,
};

#define ABI_NATIVE ABI_X86_64
#define SYSCALL_MAX_ARGS 6

/* An address in the traced program. Never a pointer here: its width is the ABI's. */
typedef uint64_t remote_ptr;

/* In place of a call's number. */
#define NO_SYSCALL UINT64_MAX

static inline unsigned abi_word_size(enum abi abi)
{
	return abi == ABI_I386 ? 4 : 8;
}

/* As in "-e trace=open@32". */
static inline const char *abi_designator(enum abi abi)
{
	return abi == ABI_I386 ? "32" : "64";
}

/* As in "runs in 32 bit mode". */
static inline const char *abi_mode_name(enum abi abi)
{
	return abi == ABI_I386 ? "32 bit" : "64 bit";
}

#endif
