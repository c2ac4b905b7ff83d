#include "symbols/elf/memory_image.h"

#include "base/memory.h"

#define HEADERS_SIZE 4096
#define FINGERPRINT_SIZE 1024

/* Section headers are not loaded, and libelf refuses a file that lacks those it announces. */
static void drop_sections(void *start)
{
	Elf32_Ehdr *narrow = start;
	Elf64_Ehdr *wide = start;

	if (wide->e_ident[EI_CLASS] == ELFCLASS32)
		narrow->e_shoff = narrow->e_shnum = narrow->e_shstrndx = 0;
	else
		wide->e_shoff = wide->e_shnum = wide->e_shstrndx = 0;
}

static bool holds(const GElf_Phdr *segment, const GElf_Phdr *part)
{
	return part && part->p_vaddr - segment->p_vaddr < segment->p_filesz;
}

/* Code and data can be huge, and are of no use here. */
static bool may_hold_tables(const struct image *headers, const GElf_Phdr *segment)
{
	if (segment->p_type != PT_LOAD)
		return false;
	return segment->p_offset == 0 || segment->p_flags == PF_R ||
	       holds(segment, image_segment(headers, PT_GNU_EH_FRAME));
}

/* The loader has relocated the addresses in the dynamic segment, unless it is read-only. */
static void undo_relocation(struct image *image, uint64_t bias)
{
	const GElf_Phdr *segment = image_segment(image, PT_DYNAMIC);
	size_t word = image->header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;

	for (size_t at = 0; segment && at + 2 * word <= segment->p_filesz; at += 2 * word) {
		char *entry = (char *)image->copy + segment->p_offset + at;
		uint64_t tag = 0, value = 0;

		memcpy(&tag, entry, word);
		memcpy(&value, entry + word, word);
		if (value >= bias && (tag == DT_SYMTAB || tag == DT_STRTAB || tag == DT_HASH ||
				      tag == DT_GNU_HASH)) {
			value -= bias;
			memcpy(entry + word, &value, word);
		}
	}
}

static struct image *copy_segments(struct source *memory, remote_ptr start,
				   const struct image *headers)
{
	const GElf_Phdr *first = image_segment(headers, PT_LOAD);
	uint64_t size = HEADERS_SIZE, weight = 0;

	if (!first)
		return NULL;
	for (size_t i = 0; i < headers->segment_count; i++) {
		const GElf_Phdr *segment = &headers->segments[i];

		if (segment->p_offset > IMAGE_TABLE_LIMIT || segment->p_filesz > IMAGE_TABLE_LIMIT)
			return NULL;
		size = max_u64(size, segment->p_offset + segment->p_filesz);
	}

	char *copy = calloc(1, size);
	if (!copy)
		return NULL;
	uint64_t bias = start - (first->p_vaddr - first->p_offset);
	for (size_t i = 0; i < headers->segment_count; i++) {
		const GElf_Phdr *segment = &headers->segments[i];
		char *place = copy + segment->p_offset;

		/* Segments can overlap. */
		if (weight >= size ||
		    (segment->p_type != PT_DYNAMIC && !may_hold_tables(headers, segment)))
			continue;

		size_t length =
			memory->read(memory, bias + segment->p_vaddr, place, segment->p_filesz);
		weight += length;
		/* A table that is cut short would give wrong rules. */
		if (length < segment->p_filesz)
			memset(place, 0, length);
	}
	/* The headers that were checked above are kept: a running thread could change them. */
	memcpy(copy, headers->copy, HEADERS_SIZE);

	struct image *image = image_from_copy(copy, size);
	if (image && image->segment_count == headers->segment_count) {
		image->weight += weight;
		undo_relocation(image, bias);
		return image;
	}
	image_free(image);
	return NULL;
}

struct image *memory_image_read(struct source *memory, remote_ptr start)
{
	void *page = xcalloc(1, HEADERS_SIZE);

	memory->read(memory, start, page, HEADERS_SIZE);
	drop_sections(page);

	struct image *headers = image_from_copy(page, HEADERS_SIZE);
	struct image *image = headers ? copy_segments(memory, start, headers) : NULL;
	image_free(headers);
	return image;
}

uint64_t memory_image_fingerprint(struct source *memory, remote_ptr start)
{
	uint64_t words[FINGERPRINT_SIZE / sizeof(uint64_t)] = {0};
	uint64_t hash = 0;

	memory->read(memory, start, words, sizeof words);
	for (size_t i = 0; i < ARRAY_LENGTH(words); i++)
		hash = ((hash << 23 | hash >> 41) ^ words[i]) * UINT64_C(0x9e3779b97f4a7c15);
	return hash;
}
