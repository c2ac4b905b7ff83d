#include "abi/syscalls.h"

#include "abi/types.h"

#include <string.h>

const struct syscall *syscall_by_number(enum abi abi, uint64_t number)
{
	const struct syscall_table *table = &described_syscalls[abi];

	if (number >= table->count || !table->by_number[number].name)
		return NULL;
	return &table->by_number[number];
}

int syscall_number_by_name(enum abi abi, const char *name)
{
	const struct syscall_table *table = &described_syscalls[abi];

	for (unsigned number = 0; number < table->count; number++) {
		const char *known = table->by_number[number].name;

		if (known && strcmp(known, name) == 0)
			return (int)number;
	}
	return -1;
}
