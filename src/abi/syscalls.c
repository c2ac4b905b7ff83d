#include "abi/syscalls.h"

#include "abi/types.h"

#include <string.h>

const struct syscall *syscall_by_row(enum abi abi, uint64_t row)
{
	const struct syscall_table *table = &described_syscalls[abi];

	return row < table->count && table->rows[row].name ? &table->rows[row] : NULL;
}

const struct syscall *syscall_inside(const struct syscall *multiplexer, uint64_t first_argument)
{
	for (enum abi abi = 0; multiplexer->selector_mask && abi < ABI_COUNT; abi++) {
		const struct syscall *inner;

		if (syscall_by_row(abi, multiplexer->row) != multiplexer)
			continue;
		for (unsigned row = FIRST_INNER_ROW; (inner = syscall_by_row(abi, row)); row++)
			if (inner->number == multiplexer->number &&
			    inner->selector == (first_argument & multiplexer->selector_mask))
				return inner;
	}
	return NULL;
}

const struct syscall *syscall_of_operation(enum abi abi, uint8_t opcode)
{
	const struct syscall *known = syscall_by_row(abi, FIRST_INNER_ROW + opcode);

	if (!known)
		known = syscall_by_row(abi, FIRST_INNER_ROW + UNKNOWN_OPERATION);
	return known && known->is_operation ? known : NULL;
}

const struct syscall *syscall_by_number(enum abi abi, uint64_t number)
{
	return number < FIRST_INNER_ROW ? syscall_by_row(abi, number) : NULL;
}

int syscall_number_by_name(enum abi abi, const char *name)
{
	for (int number = 0; number < FIRST_INNER_ROW; number++) {
		const struct syscall *syscall = syscall_by_row(abi, number);

		if (syscall && strcmp(syscall->name, name) == 0)
			return number;
	}
	return -1;
}
