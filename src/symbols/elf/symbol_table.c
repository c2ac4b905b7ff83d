#include "symbols/elf/symbol_table.h"

#include "base/macros.h"
#include "base/memory.h"

#include <string.h>

/* How many symbols may lie inside a function, or be its aliases, without hiding it. */
#define LOOK_BACK_LIMIT 64

struct extent {
	uint64_t start;
	uint32_t size;
	uint32_t symbol_index;
};

struct symbol_table {
	Elf_Data *symbols, *names;
	struct extent *extents; /* Sorted by start. */
	size_t count;
	size_t total; /* Of all kinds. */
};

/* A radix sort: qsort on libc's symbols alone takes as long as tracing a small program. */
static void sort_extents(struct symbol_table *table)
{
	struct extent *spare = xreallocarray(NULL, table->count, sizeof *spare);
	uint64_t differing = 0;

	for (size_t i = 0; i < table->count; i++)
		differing |= table->extents[i].start ^ table->extents[0].start;
	for (unsigned shift = 0; shift < 64 && differing >> shift; shift += 8) {
		struct extent *from = table->extents;
		size_t place[256 + 1] = {0};

		for (size_t i = 0; i < table->count; i++)
			place[(uint8_t)(from[i].start >> shift) + 1]++;
		for (size_t digit = 1; digit < 256; digit++)
			place[digit] += place[digit - 1];
		for (size_t i = 0; i < table->count; i++)
			spare[place[(uint8_t)(from[i].start >> shift)]++] = from[i];
		table->extents = spare;
		spare = from;
	}
	free(spare);
}

static bool may_be_code(const GElf_Sym *symbol)
{
	unsigned type = GELF_ST_TYPE(symbol->st_info);

	if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS ||
	    symbol->st_size > UINT32_MAX)
		return false;
	return type == STT_FUNC || type == STT_GNU_IFUNC || (type == STT_NOTYPE && symbol->st_size);
}

static bool is_data(const GElf_Sym *symbol)
{
	return GELF_ST_TYPE(symbol->st_info) == STT_OBJECT && symbol->st_shndx != SHN_UNDEF &&
	       symbol->st_shndx != SHN_ABS && symbol->st_size && symbol->st_size <= UINT32_MAX;
}

static inline struct symbol_table *table_of(Elf_Data *symbols, Elf_Data *names, size_t total,
					    bool (*is_wanted)(const GElf_Sym *))
{
	struct symbol_table *table = xcalloc(1, sizeof *table);
	GElf_Sym symbol;

	table->total = total;
	table->symbols = symbols;
	table->names = names;
	table->extents = xreallocarray(NULL, total, sizeof *table->extents);
	for (uint32_t i = 0; i < total && gelf_getsym(symbols, (int)i, &symbol); i++) {
		/* Where a function with no size ends is not known: it names its first byte. */
		if (is_wanted(&symbol) && symbol.st_name < names->d_size)
			table->extents[table->count++] = (struct extent){
				symbol.st_value, (uint32_t)max_u64(symbol.st_size, 1), i};
	}
	sort_extents(table);
	return table;
}

static struct symbol_table *table_new(struct image *image, Elf_Data *symbols, Elf_Data *names)
{
	if (!symbols || !names || symbols->d_type != ELF_T_SYM)
		return NULL;

	size_t total = symbols->d_size / gelf_fsize(image->elf, ELF_T_SYM, 1, EV_CURRENT);
	struct symbol_table *table = table_of(symbols, names, total, may_be_code);

	image->weight += table->count * sizeof *table->extents;
	return table;
}

static struct symbol_table *table_in_section(struct image *image, const char *name)
{
	GElf_Shdr header;
	Elf_Data *symbols = image_section_data(image, image_section(image, name, &header));

	if (!symbols)
		return NULL;
	return table_new(image, symbols,
			 image_section_data(image, elf_getscn(image->elf, header.sh_link)));
}

static uint64_t dynamic_value(Elf_Data *dynamic, int64_t tag)
{
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(dynamic, i, &entry) && entry.d_tag != DT_NULL; i++) {
		if (entry.d_tag == tag)
			return entry.d_un.d_val;
	}
	return 0;
}

/* Past the end, this gives a word that ends a chain. */
static uint32_t hash_word(const Elf_Data *hash, uint64_t index)
{
	uint32_t word = 1;

	if (index < hash->d_size / sizeof word)
		memcpy(&word, (const char *)hash->d_buf + index * sizeof word, sizeof word);
	return word;
}

/* Only the hash table knows how many dynamic symbols there are. */
static uint64_t count_dynamic_symbols(struct image *image, Elf_Data *dynamic)
{
	uint64_t classic = dynamic_value(dynamic, DT_HASH);
	uint64_t gnu = dynamic_value(dynamic, DT_GNU_HASH);
	Elf_Data *hash;

	if (classic && (hash = image_data_at(image, classic, 8, ELF_T_BYTE)))
		return hash_word(hash, 1);
	if (!gnu || !(hash = image_data_at(image, gnu, UINT64_MAX, ELF_T_BYTE)))
		return 0;

	uint64_t bucket_count = min_u64(hash_word(hash, 0), hash->d_size);
	uint64_t first_hashed = hash_word(hash, 1);
	uint64_t bloom_width = gelf_getclass(image->elf) == ELFCLASS64 ? 2 : 1;
	uint64_t buckets = 4 + hash_word(hash, 2) * bloom_width;
	uint64_t last = 0;

	for (uint64_t i = 0; i < bucket_count; i++)
		last = max_u64(last, hash_word(hash, buckets + i));
	if (last < first_hashed)
		return first_hashed;
	while (!(hash_word(hash, buckets + bucket_count + last - first_hashed) & 1))
		last++;
	return last + 1;
}

static struct symbol_table *table_in_dynamic_segment(struct image *image)
{
	const GElf_Phdr *segment = image_segment(image, PT_DYNAMIC);
	Elf_Data *dynamic =
		segment ? image_data_at(image, segment->p_vaddr, segment->p_filesz, ELF_T_DYN)
			: NULL;

	if (!dynamic)
		return NULL;
	uint64_t size = gelf_fsize(image->elf, ELF_T_SYM, count_dynamic_symbols(image, dynamic),
				   EV_CURRENT);
	return table_new(image,
			 image_data_at(image, dynamic_value(dynamic, DT_SYMTAB), size, ELF_T_SYM),
			 image_data_at(image, dynamic_value(dynamic, DT_STRTAB),
				       dynamic_value(dynamic, DT_STRSZ), ELF_T_BYTE));
}

struct symbol_table *symbol_table_full(struct image *image)
{
	return table_in_section(image, ".symtab");
}

struct symbol_table *symbol_table_exported(struct image *image)
{
	struct symbol_table *table = table_in_section(image, ".dynsym");

	return table ? table : table_in_dynamic_segment(image);
}

struct symbol_table *symbol_table_data(const struct symbol_table *functions)
{
	if (!functions)
		return NULL;
	return table_of(functions->symbols, functions->names, functions->total, is_data);
}

void symbol_table_free(struct symbol_table *table)
{
	if (table)
		free(table->extents);
	free(table);
}

/* Of several names for one function, the lowest is the one that people call it by. */
static uint64_t obscurity(const GElf_Sym *entry, const struct symbol *symbol)
{
	uint64_t is_local = GELF_ST_BIND(entry->st_info) == STB_LOCAL;
	uint64_t underscores = 0;

	while (underscores < symbol->name_length && symbol->name[underscores] == '_')
		underscores++;
	return is_local << 62 | underscores << 31 | symbol->name_length;
}

static size_t count_starting_by(const struct symbol_table *table, uint64_t address)
{
	size_t low = 0, high = table->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (table->extents[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct symbol symbol_of(const struct symbol_table *table, const GElf_Sym *entry)
{
	const char *name = (const char *)table->names->d_buf + entry->st_name;
	size_t length = strnlen(name, table->names->d_size - entry->st_name);
	const char *version = memchr(name, '@', length);

	return (struct symbol){name, version ? (size_t)(version - name) : length, entry->st_value,
			       entry->st_size, GELF_ST_BIND(entry->st_info) == STB_LOCAL};
}

bool symbol_table_find(const struct symbol_table *table, uint64_t address, struct symbol *found)
{
	size_t end = table ? count_starting_by(table, address) : 0;
	uint64_t best = UINT64_MAX;

	for (size_t back = 1; back <= min_u64(end, LOOK_BACK_LIMIT); back++) {
		const struct extent *extent = &table->extents[end - back];
		GElf_Sym entry;

		if (best != UINT64_MAX && extent->start != found->address)
			break;
		if (address - extent->start >= extent->size ||
		    !gelf_getsym(table->symbols, (int)extent->symbol_index, &entry))
			continue;

		struct symbol symbol = symbol_of(table, &entry);

		if (symbol.name_length && obscurity(&entry, &symbol) < best) {
			best = obscurity(&entry, &symbol);
			*found = symbol;
		}
	}
	return best != UINT64_MAX;
}

bool symbol_table_get(const struct symbol_table *table, size_t index, struct symbol *symbol)
{
	GElf_Sym entry;

	if (!table || index >= table->count ||
	    !gelf_getsym(table->symbols, (int)table->extents[index].symbol_index, &entry))
		return false;
	*symbol = symbol_of(table, &entry);
	return true;
}

bool symbol_table_find_named(const struct symbol_table *table, const char *name,
			     struct symbol *found)
{
	size_t length = strlen(name);

	for (size_t i = 0; symbol_table_get(table, i, found); i++) {
		if (found->name_length == length && memcmp(found->name, name, length) == 0)
			return true;
	}
	return false;
}

uint64_t symbol_table_address_of(const struct symbol_table *table, const char *name)
{
	size_t length = strcspn(name, "*");
	GElf_Sym entry;

	for (size_t i = 0; table && i < table->total && gelf_getsym(table->symbols, (int)i, &entry);
	     i++) {
		if (entry.st_shndx == SHN_UNDEF || entry.st_name >= table->names->d_size ||
		    length > table->names->d_size - entry.st_name ||
		    memcmp((const char *)table->names->d_buf + entry.st_name, name, length) != 0)
			continue;
		if (name[length] || symbol_of(table, &entry).name_length == length)
			return entry.st_value;
	}
	return 0;
}

bool symbol_table_has_variable(const struct symbol_table *table, const char *name)
{
	return table && memmem(table->names->d_buf, table->names->d_size, name, strlen(name)) &&
	       symbol_table_address_of(table, name);
}
