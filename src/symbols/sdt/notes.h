/* The SDT markers that an ELF file's .note.stapsdt describes. The file is not trusted. */
#pragma once

#include "arch/operand.h"
#include "base/buffer.h"
#include "symbols/elf/image.h"
#include "symbols/locate.h"

/* Addresses are those that the file was linked for, or has been moved to since. */
struct sdt_note {
	char *name; /* "provider:name" */
	char *arguments;
	uint64_t address;
	uint64_t semaphore; /* 0 if there is none. */
};

struct sdt_notes {
	struct sdt_note *items;
	size_t count, capacity;
	const char *problem; /* The first thing that was wrong, or NULL. The rest is still read. */
};

struct sdt_notes sdt_notes_read(struct image *image);
void sdt_notes_release(struct sdt_notes *notes);

/* Says what was wrong, if anything. SHOWN_PATH is escaped already. */
void sdt_notes_complain(const struct sdt_notes *notes, const char *shown_path);
/* The notes are not loaded with the code, so without the file there are none to be had. */
void sdt_complain_of_unreadable(const struct mapped_file *mapped);
/* A name that a program chose, fit for a message and to be freed. */
char *sdt_escape(const char *name);

/* As the table of the file's architecture does it. A file of an unknown one has no operands. */
size_t sdt_parse_operands(const struct image *image, const char *text, struct sdt_operand *operands,
			  size_t limit);

static inline unsigned sdt_word_size(const struct image *image)
{
	return image->header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
}
