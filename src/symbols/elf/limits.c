#include "symbols/elf/limits.h"

#include <string.h>

/* Roughly what libelf holds for each. */
#define SECTION_COST 320
#define SECTION_NAMES_LIMIT (UINT64_C(4) << 20)

bool elf_limits_admit(const void *start, size_t length, struct memory_budget *budget)
{
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} header;

	if (length < sizeof header)
		return false;
	memcpy(&header, start, sizeof header);

	bool is_narrow = header.narrow.e_ident[EI_CLASS] == ELFCLASS32;
	uint64_t count = is_narrow ? header.narrow.e_shnum : header.wide.e_shnum;
	uint64_t offset = is_narrow ? header.narrow.e_shoff : header.wide.e_shoff;

	/* An offset without a count means more than 65,279 sections, which only objects have. */
	return memcmp(start, ELFMAG, SELFMAG) == 0 && (count || !offset) &&
	       memory_budget_take(budget, count * SECTION_COST);
}

void elf_hide_section(Elf_Scn *section, GElf_Shdr *header)
{
	header->sh_type = SHT_NOBITS;
	gelf_update_shdr(section, header);
}

/* libelf would inflate the names, and search them for a NUL each time that it is asked for one. */
static void limit_section_names(Elf *elf, struct memory_budget *budget)
{
	GElf_Shdr header;
	size_t index;
	Elf_Scn *section = elf_getshdrstrndx(elf, &index) == 0 ? elf_getscn(elf, index) : NULL;

	if (!section || !gelf_getshdr(section, &header))
		return;

	bool is_modest = !(header.sh_flags & SHF_COMPRESSED) &&
			 header.sh_size <= SECTION_NAMES_LIMIT &&
			 memory_budget_take(budget, header.sh_size);
	const Elf_Data *names = is_modest ? elf_rawdata(section, NULL) : NULL;

	if (!names || !names->d_buf || !names->d_size ||
	    ((const char *)names->d_buf)[names->d_size - 1])
		elf_hide_section(section, &header);
}

bool elf_limits_apply(Elf *elf, struct memory_budget *budget)
{
	GElf_Ehdr file;
	GElf_Shdr header;

	if (!gelf_getehdr(elf, &file) || file.e_phnum == PN_XNUM)
		return false;
	limit_section_names(elf, budget);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (gelf_getshdr(section, &header) && !memory_budget_covers(budget, header.sh_size))
			elf_hide_section(section, &header);
	}
	return true;
}
