#include "symbols/module.h"

#include "base/files.h"
#include "base/memory.h"

/* Enough to keep a compiler and its libraries between one run of it and the next. */
#define IDLE_WEIGHT_LIMIT ((size_t)24 << 20)
/* What libelf and libdw hold for even the smallest file. */
#define MODULE_BASE_WEIGHT ((size_t)64 << 10)

struct named_frame {
	struct frame frame;
	char symbol[];
};

static size_t weight_of(const struct module *module)
{
	return MODULE_BASE_WEIGHT + (module->image ? module->image->weight : 0) +
	       (module->debug_image ? module->debug_image->weight : 0);
}

static void unload(struct module *module)
{
	symbol_table_free(module->symbols);
	image_free(module->debug_image);
	image_free(module->image);
	module->symbols = NULL;
	module->image = module->debug_image = NULL;
	module->loaded = false;
}

static void free_bucket(void *first)
{
	for (struct module *module = first, *next; module; module = next) {
		next = module->next_in_bucket;
		unload(module);
		map_release(&module->frames, free);
		free(module->path);
		free(module);
	}
}

void module_set_release(struct module_set *set)
{
	map_release(&set->by_hash, free_bucket);
	map_release(&set->idle, NULL);
}

static bool is_module(const struct module *module, const char *path,
		      const struct module_identity *identity)
{
	if (path && module->path ? strcmp(path, module->path) != 0 : path != module->path)
		return false;
	return memcmp(&module->identity.file, &identity->file, sizeof identity->file) == 0 &&
	       module->identity.fingerprint == identity->fingerprint;
}

static void leave_idle(struct module_set *set, struct module *module)
{
	if (map_remove(&set->idle, module->id))
		set->idle_weight -= weight_of(module);
}

struct module *module_acquire(struct module_set *set, const char *path,
			      const struct module_identity *identity)
{
	uint64_t hash = identity->file.inode ^ identity->file.changed_ns ^ identity->fingerprint;
	struct module *first = map_get(&set->by_hash, hash), *module = first;

	while (module && !is_module(module, path, identity))
		module = module->next_in_bucket;
	if (!module) {
		module = xcalloc(1, sizeof *module);
		module->id = set->module_count++;
		module->path = path ? xstrdup(path) : NULL;
		module->identity = *identity;
		module->next_in_bucket = first;
		map_put(&set->by_hash, hash, module);
	}
	leave_idle(set, module);
	module->users++;
	return module;
}

void module_release(struct module_set *set, struct module *module)
{
	if (--module->users || !module->image)
		return;
	module->released_at = set->release_count++;
	map_put(&set->idle, module->id, module);
	set->idle_weight += weight_of(module);

	while (set->idle_weight > IDLE_WEIGHT_LIMIT && set->idle.count > 1) {
		struct module *oldest = module;

		MAP_FOR_EACH(&set->idle, struct module, other) {
			if (other->released_at < oldest->released_at)
				oldest = other;
		}
		leave_idle(set, oldest);
		unload(oldest);
	}
}

static void load_debug_symbols(struct module *module, const struct mapped_file *file)
{
	AUTO_CLOSE int fd = -1;

	module->debug_image = locate_debug_image(file, module->image, &fd);
	if (module->debug_image) {
		module->symbols = symbol_table_full(module->debug_image);
		image_finish_reading(module->debug_image);
	}
}

void module_load(struct module *module, struct image *image, const struct mapped_file *file)
{
	module->loaded = true;
	module->image = image;
	if (!image)
		return;
	module->symbols = symbol_table_full(image);
	if (!module->symbols)
		load_debug_symbols(module, file);
	if (!module->symbols)
		module->symbols = symbol_table_exported(image);
	image_load_unwind_tables(image);
	image_finish_reading(image);
}

const struct frame *module_frame(struct module_set *set, struct module *module, uint64_t offset)
{
	struct named_frame *named = map_get(&module->frames, offset);
	if (named)
		return &named->frame;

	uint64_t address = offset;
	struct symbol symbol = {0};
	bool has_symbol = module->image && image_code_address(module->image, offset, &address) &&
			  symbol_table_find(module->symbols, address, &symbol);

	named = xcalloc(1, sizeof *named + symbol.name_length + 1);
	named->frame.id = set->frame_count++;
	named->frame.module = module->path;
	named->frame.offset = address;
	if (has_symbol) {
		named->frame.symbol = memcpy(named->symbol, symbol.name, symbol.name_length);
		named->frame.symbol_offset = address - symbol.address;
	}
	map_put(&module->frames, offset, named);
	return &named->frame;
}
