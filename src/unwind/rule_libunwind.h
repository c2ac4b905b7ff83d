/* Rules from libunwind, the first choice for native code. */
#pragma once

#include "symbols/elf/image.h"
#include "unwind/rule.h"

/* libunwind's address space, with our accessors. */
struct unw_addr_space;

struct unw_addr_space *libunwind_open(void);
void libunwind_close(struct unw_addr_space *libunwind);

/* NULL if libunwind finds no rule at ADDRESS, or one that is more than offsets. */
struct rule *rule_from_libunwind(struct unw_addr_space *libunwind, const struct image *image,
				 uint64_t address);
