/* libelf allocates whatever an ELF file's headers ask for. These checks come first. */
#pragma once

#include "symbols/memory_budget.h"

#include <gelf.h>
#include <stddef.h>

/* Before libelf sees the file that begins with START. Takes the cost of its section headers. */
bool elf_limits_admit(const void *start, size_t length, struct memory_budget *budget);

/* Hides the sections that are too large to read. Fails if the file cannot be used at all. */
bool elf_limits_apply(Elf *elf, struct memory_budget *budget);

/* From now on, libelf and libdw take SECTION to be empty. */
void elf_hide_section(Elf_Scn *section, GElf_Shdr *header);
