#include "arch/arch.h"

extern const struct arch arch_aarch64, arch_x86;

const struct arch *arch_of(enum abi abi)
{
	static const struct arch *const tables[ABI_COUNT] = {
		[ABI_X86_64] = &arch_x86,
		[ABI_I386] = &arch_x86,
		[ABI_AARCH64] = &arch_aarch64,
	};

	return tables[abi];
}

const struct arch *arch_host(void)
{
#ifdef __x86_64__
	return &arch_x86;
#else
	return &arch_aarch64;
#endif
}
