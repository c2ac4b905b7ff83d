/* The DWARF of one file, as far as it describes variables. It is read when first asked for. */
#pragma once

#include "locks/names/loaded_file.h"
#include "locks/names/type.h"
#include "locks/variables.h"

struct debug_info {
	struct module_annex annex;
	uint64_t id;                   /* Tells one reading of a file from the next. */
	bool is_slow;                  /* It has been waited for in vain once, and is not again. */
	struct dwarf_reading *reading; /* While there is one, the members below are its thread's. */
	struct image *image, *shared_image;
	struct source_table *sources; /* NULL if the file has no DWARF. */
	struct die_index index;
	struct type_table types;
	struct map locals; /* A struct frame_locals for each code address that was asked about. */
};

/*
 * NULL if there is none, or none yet: a stopped WAITER is held only briefly, and the reading then
 * goes on in the background. Lasts while the process has the file.
 */
struct debug_info *debug_info_of(struct address_space *space, const struct waiter_view *waiter,
				 const struct loaded_file *file);

const struct type *debug_info_global_type(struct debug_info *info, struct global *global);

/* The global that covers ADDRESS, which is as linked; or NULL. */
struct global *debug_info_global_at(struct debug_info *info, uint64_t address);
