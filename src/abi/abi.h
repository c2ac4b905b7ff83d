/* The calling conventions that a traced thread can use. */
#pragma once

#include <elf.h>
#include <linux/audit.h>
#include <stdbool.h>
#include <stdint.h>

/* Recordings store these values. */
enum abi {
	ABI_X86_64,
	ABI_I386,
	ABI_AARCH64,
	ABI_COUNT,
};

#define SYSCALL_MAX_ARGS 6

/* An address in the traced program. Never a pointer here: its width is the ABI's. */
typedef uint64_t remote_ptr;

/* In place of a call's number. */
#define NO_SYSCALL UINT64_MAX

struct abi_traits {
	const char *name, *family; /* As syscalls/ has them. */
	unsigned word_size;
	enum abi native; /* That of the kernel which runs it. */
	uint32_t audit_arch;
	uint16_t elf_machine;
};

static inline const struct abi_traits *abi_traits(enum abi abi)
{
	static const struct abi_traits traits[ABI_COUNT] = {
		[ABI_X86_64] = {"x86_64", "x86", 8, ABI_X86_64, AUDIT_ARCH_X86_64, EM_X86_64},
		[ABI_I386] = {"i386", "x86", 4, ABI_X86_64, AUDIT_ARCH_I386, EM_386},
		[ABI_AARCH64] = {"aarch64", "arm", 8, ABI_AARCH64, AUDIT_ARCH_AARCH64, EM_AARCH64},
	};

	return &traits[abi];
}

static inline unsigned abi_word_size(enum abi abi)
{
	return abi_traits(abi)->word_size;
}

static inline bool abi_is_native(enum abi abi)
{
	return abi_traits(abi)->native == abi;
}

/* Whether one kernel runs both. */
static inline bool abi_is_kin(enum abi abi, enum abi other)
{
	return abi < ABI_COUNT && abi_traits(abi)->native == abi_traits(other)->native;
}

/* Cuts VALUE to a word, as an address is. */
static inline uint64_t abi_unsigned_word(enum abi abi, uint64_t value)
{
	return abi_word_size(abi) == sizeof(uint32_t) ? (uint32_t)value : value;
}

static inline int64_t abi_signed_word(enum abi abi, uint64_t value)
{
	return abi_word_size(abi) == sizeof(uint32_t) ? (int32_t)value : (int64_t)value;
}

/* These two give ABI_COUNT for one that we do not know. */
static inline enum abi abi_of_audit_arch(uint64_t audit_arch)
{
	enum abi abi = 0;

	while (abi < ABI_COUNT && abi_traits(abi)->audit_arch != audit_arch)
		abi++;
	return abi;
}

static inline enum abi abi_of_elf_machine(unsigned machine)
{
	enum abi abi = 0;

	while (abi < ABI_COUNT && abi_traits(abi)->elf_machine != machine)
		abi++;
	return abi;
}

/* As in "-e trace=open@32", and in "runs in 32 bit mode". */
static inline const char *abi_designator(enum abi abi)
{
	return abi_word_size(abi) == sizeof(uint32_t) ? "32" : "64";
}
