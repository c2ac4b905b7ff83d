/* All that has been read about one file of code, and the frames that it yields. */
#pragma once

#include "symbols/elf/debug_file.h"
#include "symbols/elf/go_table.h"
#include "symbols/elf/source_table.h"
#include "symbols/elf/symbol_table.h"
#include "symbols/frame_pool.h"

#define FRAMES_AT_ADDRESS_LIMIT (INLINE_DEPTH_LIMIT + 1)

/* What a later folder has read about the file, to be dropped with the rest. */
struct module_annex {
	size_t weight;
	void (*release)(struct module_annex *annex);
};

/* Any of these may be NULL. */
struct module_tables {
	struct image *image;
	struct image *debug_image, *shared_debug_image, *mini_image;
	struct symbol_table *symbols, *mini_symbols;
	struct symbol_table *data_symbols; /* Made when first asked for. */
	struct go_table *go;
	struct source_table *sources;
	struct module_annex *annex;
};

/* Takes over IMAGE, which is at PATH, and reads what DETAIL needs of it and its debug files. */
void module_tables_load(struct module_tables *tables, struct image *image, const char *path,
			enum stack_detail detail, struct debug_search *search);
void module_tables_release(struct module_tables *tables);

/* Roughly the memory held. */
size_t module_tables_weight(const struct module_tables *tables);

/* Sets the symbol of FRAME, whose offset is an address in the image. */
void module_tables_name(const struct module_tables *tables, struct frame_pool *pool,
			struct frame *frame);

const struct symbol_table *module_tables_data_symbols(struct module_tables *tables);

/* FRAME with the line of the code at ADDRESS, after any inlined frames. Returns how many. */
size_t module_tables_add_source(const struct module_tables *tables, struct frame_pool *pool,
				enum stack_detail detail, struct frame frame, uint64_t address,
				const struct frame *frames[FRAMES_AT_ADDRESS_LIMIT]);
