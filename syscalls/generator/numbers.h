/* Joins syscalls/numbers/ABI with the calls' descriptions. */
#pragma once

#include "compile.h"

/* Appends the ABI's array of struct syscall, which is named ABI_syscalls, to OUTPUT. */
void compile_numbers(struct compiler *compiler, const char *path, const char *operations_path,
		     struct buffer *output);
