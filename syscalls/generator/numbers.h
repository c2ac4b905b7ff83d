/* Joins syscalls/numbers/ABI with the calls' descriptions. */
#ifndef UTRACE_GENERATOR_NUMBERS_H
#define UTRACE_GENERATOR_NUMBERS_H

#include "compile.h"

/* Appends the ABI's array of struct syscall, which is named ABI_syscalls, to OUTPUT. */
void compile_numbers(struct compiler *compiler, const char *path, struct buffer *output);

#endif
