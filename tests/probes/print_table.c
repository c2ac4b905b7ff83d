/* Prints the generated table as lines of "ABI NUMBER NAME REGISTERS". Links with libutrace.a. */
#include "abi/syscalls.h"

#include <stdio.h>

int main(void)
{
	for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
		for (unsigned number = 0; number < SYSCALL_NUMBER_LIMIT; number++) {
			const struct syscall *call = syscall_by_number(abi, number);

			if (call)
				printf("%s %u %s %u\n", abi_traits(abi)->name, number, call->name,
				       call->arg_count);
		}
	}
	return 0;
}
