#include "symbols/maps/address_space.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/memory.h"
#include "proc/stall.h"
#include "proc/threads.h"
#include "symbols/elf/memory_image.h"
#include "symbols/maps/perf_map.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define VDSO_NAME "[vdso]"
#define ANONYMOUS_NAME "[anon]"
#define PERF_MAP_INTERVAL_NS (10 * NS_PER_MS)
#define SEGMENT_STEP_LIMIT 8

struct address_space {
	struct module_set *modules;
	/* Those that were asked for, in that order. They never overlap. */
	struct mapping *mappings;
	size_t count, capacity;
	uint64_t id;
	remote_ptr entry_point; /* 0 until it is asked for. */
	int maps_fd;
	bool cannot_query;
	struct region_oracle *oracle;
	struct space_annex *annex;

	uint64_t visit;
	uint64_t round, round_epoch; /* A run of visits between which no mapping has changed. */
	pid_t tid;
	struct source *memory;
	struct buffer listing;
	uint64_t listed_in_visit;
	struct perf_map *perf_map;
	uint64_t perf_map_read_in_visit;
	uint64_t perf_map_due_ns;
};

struct address_space *address_space_new(struct module_set *modules)
{
	struct address_space *space = xcalloc(1, sizeof *space);

	space->modules = modules;
	space->id = ++modules->space_count;
	space->maps_fd = -1;
	return space;
}

void address_space_set_oracle(struct address_space *space, struct region_oracle *oracle)
{
	space->oracle = oracle;
}

void address_space_rest(struct address_space *space)
{
	close_variable(&space->maps_fd);
	space->maps_fd = -1;
	buffer_release(&space->listing);
	space->listing = (struct buffer){0};
}

void address_space_free(struct address_space *space)
{
	for (size_t i = 0; i < space->count; i++)
		module_release(space->modules, space->mappings[i].module);
	address_space_rest(space);
	perf_map_free(space->perf_map);
	if (space->annex)
		space->annex->release(space->annex);
	free(space->mappings);
	free(space);
}

void address_space_visit(struct address_space *space, pid_t tid, struct source *memory)
{
	uint64_t epoch = space->oracle ? 0 : space->modules->mapping_epoch;

	space->round += !epoch || epoch != space->round_epoch;
	space->round_epoch = epoch;
	space->visit++;
	space->tid = tid;
	space->memory = memory;
}

static struct buffer *current_listing(struct address_space *space)
{
	if (space->listed_in_visit != space->visit)
		proc_read(space->tid, "maps", &space->listing);
	space->listed_in_visit = space->visit;
	return &space->listing;
}

static bool find_region(struct address_space *space, remote_ptr address, struct region *region,
			struct buffer *name)
{
	if (space->oracle)
		return space->oracle->find(space->oracle, address, region, name);
	if (!space->cannot_query) {
		if (space->maps_fd < 0)
			space->maps_fd = maps_open(space->tid);

		int error = maps_query(space->maps_fd, address, region, name);
		if (!error || error == -ENOENT)
			return !error;
		/* A sandbox may refuse the ioctl with any error. */
		space->cannot_query = space->maps_fd >= 0 && error != -ESRCH;
		close_variable(&space->maps_fd);
		space->maps_fd = -1;
	}
	return maps_search(current_listing(space), address, region, name);
}

bool address_space_region(struct address_space *space, remote_ptr address, struct region *region,
			  struct buffer *name)
{
	return find_region(space, address, region, name);
}

bool address_space_can_query(const struct address_space *space)
{
	return !space->cannot_query;
}

remote_ptr address_space_entry_point(struct address_space *space)
{
	if (!space->entry_point)
		space->entry_point = proc_auxiliary_value(space->tid, AT_ENTRY);
	return space->entry_point;
}

struct space_annex **address_space_annex(struct address_space *space)
{
	return &space->annex;
}

uint64_t address_space_id(const struct address_space *space)
{
	return space->id;
}

struct module_set *address_space_modules(const struct address_space *space)
{
	return space->modules;
}

static struct mapped_file file_of(const struct address_space *space, const struct mapping *mapping)
{
	return (struct mapped_file){space->tid, &mapping->region, mapping->module->path};
}

/* A rebuilt library often has the inode number and the address of the one before it. */
static bool has_same_contents(struct address_space *space, const struct mapping *mapping)
{
	const struct module_identity *identity = &mapping->module->identity;
	struct mapped_file file = file_of(space, mapping);

	if (mapping->is_permanent || space->oracle || !mapping->region.inode)
		return true;
	if (mapping->location.route != ROUTE_NONE)
		return locate_again(&file, &mapping->location);
	if (mapping->location.is_stalled && !stall_is_recent(mapping->region.device))
		return false;
	return memory_image_fingerprint(space->memory, mapping->header) == identity->fingerprint;
}

static bool is_vdso(const struct mapping *mapping)
{
	return !mapping->region.inode && mapping->header;
}

static bool is_unchanged(struct address_space *space, const struct mapping *mapping,
			 remote_ptr address)
{
	struct mapped_file file = file_of(space, mapping);
	struct region region;

	if (mapping->is_permanent && space->modules->trusts_permanent_code)
		return true;
	/* These two are much cheaper than the listing. */
	if (space->cannot_query && is_vdso(mapping))
		return memory_image_fingerprint(space->memory, mapping->header) ==
		       mapping->module->identity.fingerprint;
	if (space->cannot_query && mapping->region.inode && locate_is_still_mapped(&file))
		return has_same_contents(space, mapping);
	return find_region(space, address, &region, NULL) &&
	       region_equal(&region, &mapping->region) && has_same_contents(space, mapping);
}

/* Nearly every stack passes through these, so it pays to check them less. */
static bool is_c_runtime(const char *path)
{
	const char *name = base_name(path);

	return strcmp(name, "libc.so.6") == 0 || strncmp(name, "ld-linux", strlen("ld-linux")) == 0;
}

/* Whether the file has changed since the moment that the oracle stands for. */
static bool is_too_new(const struct address_space *space, const struct file_location *location)
{
	return space->oracle && space->oracle->realtime_ns &&
	       location->written_ns > space->oracle->realtime_ns &&
	       location->written_ns <= clock_ns(CLOCK_REALTIME);
}

static void identify(struct address_space *space, struct mapping *mapping, const char *name)
{
	const struct region *region = &mapping->region;
	struct file_location *location = &mapping->location;

	*location = region->inode ? locate_file(&(struct mapped_file){space->tid, region, name})
				  : (struct file_location){.route = ROUTE_NONE};

	struct module_identity identity = {.file = location->version};
	if (is_too_new(space, location))
		location->route = ROUTE_NONE;
	else if (location->route != ROUTE_NONE)
		mapping->is_permanent = is_c_runtime(name) || location->is_program;
	else if (region->inode)
		mapping->header = maps_file_start(current_listing(space), region);
	else if (strcmp(name, VDSO_NAME) == 0)
		mapping->header = region->start;

	if (location->route == ROUTE_NONE)
		identity.fingerprint = memory_image_fingerprint(space->memory, mapping->header);
	if (region->inode || mapping->header)
		mapping->bias = region->start - region->offset;
	mapping->module = module_acquire(space->modules, *name ? name : ANONYMOUS_NAME, &identity);
}

void address_space_forget(struct address_space *space, remote_ptr start, remote_ptr end)
{
	size_t kept = 0;

	for (size_t i = 0; i < space->count; i++) {
		const struct mapping *mapping = &space->mappings[i];

		if (mapping->region.start < end && start < mapping->region.end)
			module_release(space->modules, mapping->module);
		else
			space->mappings[kept++] = *mapping;
	}
	space->count = kept;
}

static struct mapping *add_mapping(struct address_space *space, remote_ptr address)
{
	AUTO_BUFFER struct buffer name = {0};
	struct mapping mapping = {.checked_in_round = space->round};

	if (!find_region(space, address, &mapping.region, &name) || !mapping.region.executable) {
		address_space_forget(space, address, address + 1);
		return NULL;
	}
	identify(space, &mapping, buffer_string(&name));
	address_space_forget(space, mapping.region.start, mapping.region.end);
	space->mappings =
		array_grow(space->mappings, space->count, &space->capacity, sizeof mapping);
	space->mappings[space->count] = mapping;
	return &space->mappings[space->count++];
}

struct mapping *address_space_find(struct address_space *space, remote_ptr address)
{
	for (size_t i = 0; i < space->count; i++) {
		struct mapping *mapping = &space->mappings[i];

		if (address < mapping->region.start || address >= mapping->region.end)
			continue;
		if (mapping->checked_in_round != space->round &&
		    !is_unchanged(space, mapping, address))
			break;
		mapping->checked_in_round = space->round;
		return mapping;
	}
	return add_mapping(space, address);
}

void address_space_load(struct address_space *space, struct mapping *mapping)
{
	struct module *module = mapping->module;

	if (module->loaded)
		return;

	AUTO_CLOSE int fd = address_space_open(space, mapping);
	struct image *image = fd < 0 ? NULL : image_from_fd(fd);
	remote_ptr header = mapping->header;

	/* The file may be unreadable to us, or have gone since it was located. */
	if (!image && mapping->location.route != ROUTE_NONE)
		header = maps_file_start(current_listing(space), &mapping->region);
	if (!image && header)
		image = memory_image_read(space->memory, header);
	module_load(space->modules, module, image, space->tid);
}

int address_space_open(struct address_space *space, const struct mapping *mapping)
{
	struct mapped_file file = file_of(space, mapping);

	for (size_t i = 0; mapping->region.inode && i < KEPT_FILE_LIMIT; i++) {
		const struct kept_file *kept = &space->modules->kept[i];

		if (kept->inode == mapping->region.inode && kept->device == mapping->region.device)
			return fcntl(kept->fd, F_DUPFD_CLOEXEC, 0);
	}
	return locate_open(&file, &mapping->location);
}

void address_space_keep_files(struct address_space *space, const char *name)
{
	AUTO_BUFFER struct buffer path = {0};
	struct module_set *set = space->modules;
	struct region region;

	for (const char *cursor = buffer_string(current_listing(space));
	     maps_next(&cursor, &region, &path);) {
		struct mapped_file file = {space->tid, &region, buffer_string(&path)};

		if (!region.executable || !region.inode ||
		    strcmp(base_name(buffer_string(&path)), name) != 0)
			continue;

		struct file_location location = locate_file(&file);
		int fd = locate_open(&file, &location);

		if (fd < 0)
			continue;

		struct kept_file *kept = &set->kept[set->kept_count++ % KEPT_FILE_LIMIT];

		if (kept->inode)
			close(kept->fd);
		*kept = (struct kept_file){region.device, region.inode, fd};
	}
}

remote_ptr address_space_code_before(struct address_space *space, remote_ptr address)
{
	struct region data, region;

	/* What a file does not initialize is anonymous, and follows what it does. */
	if (!find_region(space, address, &data, NULL) ||
	    (!data.inode && !find_region(space, data.start - 1, &data, NULL)) || !data.inode)
		return 0;
	region = data;
	for (unsigned steps = 0; !region.executable; steps++) {
		if (steps == SEGMENT_STEP_LIMIT ||
		    !find_region(space, region.start - 1, &region, NULL))
			return maps_file_code(current_listing(space), &data);
		if (region.inode != data.inode)
			return 0;
	}
	return region.start;
}

bool address_space_may_name_generated(struct address_space *space)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	if (now_ns < space->perf_map_due_ns && space->perf_map &&
	    perf_map_is_empty(space->perf_map))
		return false;
	space->perf_map_due_ns = now_ns + PERF_MAP_INTERVAL_NS;
	return true;
}

const struct frame *address_space_name_generated(struct address_space *space, remote_ptr address,
						 const struct frame *unnamed)
{
	if (!space->perf_map)
		space->perf_map = perf_map_new(space->tid);
	if (space->perf_map_read_in_visit != space->visit)
		perf_map_update(space->perf_map, space->tid);
	space->perf_map_read_in_visit = space->visit;
	return perf_map_name(space->perf_map, &space->modules->frames, address, unnamed);
}
