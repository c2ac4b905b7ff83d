/* Files of code, each known once however many processes map it. */
#ifndef UTRACE_SYMBOLS_MODULE_H
#define UTRACE_SYMBOLS_MODULE_H

#include "base/map.h"
#include "event/stack.h"
#include "symbols/locate.h"
#include "symbols/symbol_table.h"

struct module_identity {
	struct file_version file;
	uint64_t fingerprint; /* In place of a size and a time, if only memory can be read. */
};

/* Frames point into a module, so it lasts for the whole run. Its tables come and go. */
struct module {
	uint32_t id; /* Counts from 0. */
	char *path;  /* NULL in the one module of addresses that hold no code. */
	struct module_identity identity;
	struct module *next_in_bucket;
	struct map frames; /* By offset in the file. */
	uint32_t users;
	uint64_t released_at;

	bool loaded;
	struct image *image; /* NULL if there is no ELF file to be had. */
	struct image *debug_image;
	struct symbol_table *symbols;
};

/* All zero is an empty set. */
struct module_set {
	struct map by_hash;
	struct map idle; /* By id: loaded, but mapped by no process. */
	size_t idle_weight;
	uint64_t release_count;
	uint32_t module_count, frame_count;
};

void module_set_release(struct module_set *set);

struct module *module_acquire(struct module_set *set, const char *path,
			      const struct module_identity *identity);
void module_release(struct module_set *set, struct module *module);

/* Takes over IMAGE, which may be NULL, and reads all that is needed of it. */
void module_load(struct module *module, struct image *image, const struct mapped_file *file);

/* The frame at OFFSET in a loaded module's file. Without a file, OFFSET is an address. */
const struct frame *module_frame(struct module_set *set, struct module *module, uint64_t offset);

#endif
