/* A set of syscalls in every ABI, as -e trace= writes it. */
#pragma once

#include "abi/syscalls.h"
#include "filter/number_set.h"

#include <stdbool.h>

struct syscall_set {
	bool members[ABI_COUNT][SYSCALL_NUMBER_LIMIT];
};

/* The names of enum syscall_class. */
extern const struct named_bits syscall_classes[];

/* Replaces the set. Ends the program on a name that matches nothing. */
void syscall_set_parse(struct syscall_set *set, const char *text);
void syscall_set_fill(struct syscall_set *set, bool member);
void syscall_set_add_taking(struct syscall_set *set, enum argument_role role);
void syscall_set_add_having(struct syscall_set *set, enum call_attribute attribute);
void syscall_set_invert(struct syscall_set *set);
/* Whether any known call is left out. */
bool syscall_set_is_partial(const struct syscall_set *set);

static inline bool syscall_set_has(const struct syscall_set *set, enum abi abi, uint64_t row)
{
	return row < SYSCALL_NUMBER_LIMIT && set->members[abi][row];
}
