#include "symbols/sdt/symbols.h"

#include "base/memory.h"

#define NAME_LIMIT 4096

struct sought {
	struct bytes name;
	bool found, ambiguous;
	GElf_Sym symbol;
};

/* Sorted, and each name once: a table of symbols is then read only once. */
struct search {
	struct sought *items;
	size_t count;
};

static int compare_names(const void *first, const void *second)
{
	struct bytes a = ((const struct sought *)first)->name;
	struct bytes b = ((const struct sought *)second)->name;

	if (a.length != b.length)
		return a.length < b.length ? -1 : 1;
	return memcmp(a.data, b.data, a.length);
}

static struct search search_new(const struct sdt_operand *operands, size_t count)
{
	struct search search = {xcalloc(count, sizeof *search.items), 0};
	size_t total = 0;

	for (size_t i = 0; i < count; i++) {
		if (operands[i].symbol.length)
			search.items[total++].name = operands[i].symbol;
	}
	qsort(search.items, total, sizeof *search.items, compare_names);
	for (size_t i = 0; i < total; i++) {
		if (!search.count ||
		    compare_names(&search.items[search.count - 1], &search.items[i]))
			search.items[search.count++] = search.items[i];
	}
	return search;
}

static struct sought *search_find(const struct search *search, struct bytes name)
{
	return bsearch(&(struct sought){.name = name}, search->items, search->count,
		       sizeof *search->items, compare_names);
}

/* A variable that an executable has copied from a library has a version after its name. */
static struct bytes name_at(const Elf_Data *names, size_t offset)
{
	const char *name = (const char *)names->d_buf + offset;
	size_t length = strnlen(name, min_u64(names->d_size - offset, NAME_LIMIT));
	const char *version = memchr(name, '@', length);

	return (struct bytes){(const uint8_t *)name, version ? (size_t)(version - name) : length};
}

static void search_table(struct search *search, struct image *image, const char *section)
{
	GElf_Shdr header;
	GElf_Sym symbol;
	Elf_Data *symbols = image_section_data(image, image_section(image, section, &header));
	Elf_Data *names =
		symbols ? image_section_data(image, elf_getscn(image->elf, header.sh_link)) : NULL;

	for (int i = 0; names && gelf_getsym(symbols, i, &symbol); i++) {
		if (symbol.st_name >= names->d_size || symbol.st_shndx == SHN_UNDEF ||
		    GELF_ST_TYPE(symbol.st_info) == STT_FILE)
			continue;

		struct sought *sought = search_find(search, name_at(names, symbol.st_name));
		if (!sought)
			continue;
		sought->ambiguous |= sought->found && sought->symbol.st_value != symbol.st_value;
		sought->found = true;
		sought->symbol = symbol;
	}
}

static bool add_symbol(struct image *image, struct sdt_operand *operand, const GElf_Sym *symbol)
{
	const GElf_Phdr *tls = image_segment(image, PT_TLS);
	GElf_Shdr got;

	operand->displacement += symbol->st_value;
	switch (operand->symbol_use) {
	case SDT_ADDRESS:
		operand->moves_with_file = symbol->st_shndx != SHN_ABS;
		return GELF_ST_TYPE(symbol->st_info) != STT_TLS;
	case SDT_FROM_GOT:
		if (!image_section(image, ".got.plt", &got) && !image_section(image, ".got", &got))
			return false;
		operand->displacement -= got.sh_addr;
		return true;
	case SDT_FROM_THREAD_POINTER:
		/* An executable's block ends at the thread pointer, but for its alignment. */
		if (tls)
			operand->displacement -= tls->p_memsz + (-(tls->p_vaddr + tls->p_memsz) &
								 (max_u64(tls->p_align, 1) - 1));
		return tls;
	default:
		return true;
	}
}

void sdt_resolve_symbols(struct image *image, struct image *debug_image,
			 struct sdt_operand *operands, size_t count)
{
	struct search search = search_new(operands, count);

	if (search.count) {
		search_table(&search, debug_image ? debug_image : image, ".symtab");
		search_table(&search, image, ".dynsym");
	}
	for (struct sdt_operand *operand = operands; operand < operands + count; operand++) {
		if (!operand->symbol.length)
			continue;

		const struct sought *sought = search_find(&search, operand->symbol);
		if (!sought->found || sought->ambiguous ||
		    !add_symbol(image, operand, &sought->symbol))
			operand->place = SDT_UNKNOWN;
		operand->symbol = (struct bytes){0};
	}
	free(search.items);
}
