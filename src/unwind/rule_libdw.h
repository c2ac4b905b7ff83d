/* Rules from libdw, for what libunwind cannot give: static programs, i386, expressions. */
#pragma once

#include "symbols/elf/image.h"
#include "unwind/rule.h"

/* NULL if no table covers ADDRESS. Of ROLES, only the numbers of the ip and sp are used. */
struct rule *rule_from_libdw(const struct image *image, uint64_t address,
			     const struct unwind_registers *roles);
