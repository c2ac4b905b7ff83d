#include "symbols/maps/module.h"

#include "base/memory.h"
#include "symbols/elf/debuginfod.h"
#include <unistd.h>

/* Enough to keep a compiler and its libraries between one run of it and the next. */
#define IDLE_WEIGHT_LIMIT ((size_t)24 << 20)
/* What libelf and libdw hold for even the smallest file. */
#define MODULE_BASE_WEIGHT ((size_t)64 << 10)

static size_t weight_of(const struct module *module)
{
	return MODULE_BASE_WEIGHT + module_tables_weight(&module->tables);
}

static void unload(struct module *module)
{
	module_tables_release(&module->tables);
	module->loaded = false;
}

static void free_bucket(void *first)
{
	for (struct module *module = first, *next; module; module = next) {
		next = module->next_in_bucket;
		unload(module);
		free(module->path);
		free(module);
	}
}

void module_set_release(struct module_set *set)
{
	map_release(&set->by_hash, free_bucket);
	map_release(&set->idle, NULL);
	for (size_t i = 0; i < min_u64(set->kept_count, KEPT_FILE_LIMIT); i++)
		close(set->kept[i].fd);
	frame_pool_release(&set->frames);
	debuginfod_free(set->debuginfod);
}

static bool is_module(const struct module *module, const char *path,
		      const struct module_identity *identity)
{
	return strcmp(path, module->path) == 0 &&
	       memcmp(&module->identity.file, &identity->file, sizeof identity->file) == 0 &&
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
		module->path = xstrdup(path);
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
	if (--module->users || !module->tables.image)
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

void module_load(struct module_set *set, struct module *module, struct image *image, pid_t tid)
{
	struct debug_search search = {.tid = tid, .debuginfod = set->debuginfod};

	module->loaded = true;
	if (image)
		module_tables_load(&module->tables, image, module->path, set->detail, &search);
	module->awaited = search.awaited;
}

void module_set_take_arrivals(struct module_set *set)
{
	struct build_id id;

	while (set->debuginfod && debuginfod_next_arrival(set->debuginfod, &id)) {
		MAP_FOR_EACH(&set->by_hash, struct module, first) {
			for (struct module *module = first; module;
			     module = module->next_in_bucket) {
				if (!build_id_equal(&module->awaited, &id))
					continue;
				leave_idle(set, module);
				unload(module);
				module->edition++;
			}
		}
	}
}

struct frame module_frame(struct module_set *set, const struct module *module, uint64_t offset)
{
	const struct image *image = module->tables.image;
	struct frame frame = {.module = module->path, .offset = offset};

	if (image && image_code_address(image, offset, &frame.offset))
		module_tables_name(&module->tables, &set->frames, &frame);
	return frame;
}
