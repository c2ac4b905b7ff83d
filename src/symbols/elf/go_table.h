/* The table that Go's runtime unwinds by, which stripping leaves in place. Go 1.18 and later. */
#pragma once

#include "symbols/elf/image.h"

struct go_code {
	const char *function;
	uint64_t function_start;
	uint32_t frame_size; /* From the stack pointer to the return address. */
	const char *file;    /* NULL if unknown. */
	uint32_t line;
};

struct go_table;

/* NULL if the image has none. The table and its texts last as long as the image; free() it. */
struct go_table *go_table_read(struct image *image);

/* TABLE may be NULL. */
bool go_table_find(const struct go_table *table, uint64_t address, struct go_code *code);
