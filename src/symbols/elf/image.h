/* An ELF file's layout and unwind tables. Its contents are not trusted. */
#pragma once

#include "symbols/memory_budget.h"

#include <elfutils/libdw.h>
#include <gelf.h>
#include <stdbool.h>

/* A sparse file can claim tables of any size. */
#define IMAGE_TABLE_LIMIT (UINT64_C(512) << 20)

#define BUILD_ID_LIMIT 32

struct build_id {
	uint32_t length; /* 0 if there is none. */
	uint8_t bytes[BUILD_ID_LIMIT];
};

bool build_id_equal(const struct build_id *a, const struct build_id *b);

struct image_table {
	uint64_t address;
	Elf_Data *data; /* NULL if the file has no such table. */
};

/* Addresses here are those that the file was linked for. */
struct image {
	Elf *elf;
	GElf_Ehdr header;
	GElf_Phdr *segments;
	size_t segment_count;
	struct build_id build_id;
	void *copy;    /* The file's bytes, if they came from a process. */
	size_t weight; /* Roughly the memory held. */
	struct memory_budget budget;
	uint64_t file_size; /* 0 for a copy. */

	/* These are set by image_load_unwind_tables. */
	struct image_table eh_frame, eh_frame_index;
	Dwarf_CFI *eh_frame_cfi, *debug_frame_cfi;

	Dwarf *dwarf; /* Only .debug_frame, unless image_load_dwarf came first. */
};

/*
 * These return NULL for what is not ELF. Files are read, not mapped: one that is cut short under
 * a mapping would raise SIGBUS.
 */
struct image *image_from_fd(int fd);
/* Takes COPY over, also when it fails. */
struct image *image_from_copy(void *copy, size_t size);
void image_free(struct image *image);

/* Reads no more, so that the fd can be closed: an open one would keep a file system busy. */
void image_finish_reading(struct image *image);

void image_load_unwind_tables(struct image *image);

bool image_has_sources(const struct image *image);
/* Reads and inflates the DWARF that lines and inlined calls need. NULL if there is none. */
Dwarf *image_load_dwarf(struct image *image);
/* Whether its compressed DWARF is too large to be worth reading for variables. */
bool image_is_slow_to_inflate(struct image *image);
/* As image_load_dwarf, and the locations and types of variables. */
Dwarf *image_load_dwarf_with_variables(struct image *image);

/* The address of the code at OFFSET in the file. */
bool image_code_address(const struct image *image, uint64_t offset, uint64_t *address);

/* These return NULL for what is missing or damaged. */
const GElf_Phdr *image_segment(const struct image *image, uint32_t type);
Elf_Scn *image_section(const struct image *image, const char *name, GElf_Shdr *header);
Elf_Data *image_section_data(struct image *image, Elf_Scn *section);
/* Up to SIZE bytes: it stops at the end of the segment. */
Elf_Data *image_data_at(struct image *image, uint64_t address, uint64_t size, Elf_Type type);
