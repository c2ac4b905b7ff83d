/* Reads SDT notes, their operands and their symbols from a whole ELF file, or from one section. */
#include "base/memory.h"
#include "event/activity.h"
#include "symbols/sdt/notes.h"
#include "symbols/sdt/symbols.h"

#define SECTION_NAMES "\0.note.stapsdt"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_operand(const struct sdt_operand *operand)
{
	bool usable = operand->size && operand->size <= 8 && operand->base.number < 16 &&
		      operand->index.number < 16 && operand->base.size <= 8;

	if (operand->symbol.length || (operand->place != SDT_UNKNOWN && !usable))
		abort();
}

static void read_image(struct buffer *file)
{
	struct image *image = image_from_copy(file->data, file->length);
	if (!image)
		return;

	struct sdt_notes notes = sdt_notes_read(image);
	AUTO_FREE struct sdt_operand *operands =
		xcalloc(notes.count * MARKER_MAX_ARGS, sizeof *operands);
	size_t count = 0;

	for (size_t i = 0; i < notes.count; i++)
		count += min_u64(sdt_parse_operands(image, notes.items[i].arguments,
						    operands + count, MARKER_MAX_ARGS),
				 MARKER_MAX_ARGS);
	sdt_resolve_symbols(image, NULL, operands, count);
	for (size_t i = 0; i < count; i++)
		check_operand(&operands[i]);
	sdt_notes_release(&notes);
	image_free(image);
}

/* The start of a file that ends with SIZE bytes of notes. */
static void add_headers(struct buffer *file, size_t size)
{
	struct headers {
		Elf64_Ehdr file;
		Elf64_Shdr sections[3];
		char names[16];
	} headers = {
		.file = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
				     EV_CURRENT},
			 .e_shoff = offsetof(struct headers, sections),
			 .e_shentsize = sizeof(Elf64_Shdr),
			 .e_shnum = 3,
			 .e_shstrndx = 1},
		.sections[1] = {.sh_type = SHT_STRTAB,
				.sh_offset = offsetof(struct headers, names),
				.sh_size = sizeof SECTION_NAMES},
		.sections[2] = {.sh_name = 1,
				.sh_type = SHT_NOTE,
				.sh_offset = sizeof headers,
				.sh_size = size},
		.names = SECTION_NAMES,
	};

	buffer_add(file, &headers, sizeof headers);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct buffer file = {0};

	if (size < SELFMAG || memcmp(data, ELFMAG, SELFMAG) != 0)
		add_headers(&file, size);
	buffer_add(&file, data, size);
	/* With no slack, so that the sanitizer sees a read past the end. */
	file.data = xreallocarray(file.data, file.length, 1);
	read_image(&file);
	return 0;
}
