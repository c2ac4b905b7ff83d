#include "locks/names/debug_info.h"

#include "base/background_job.h"
#include "base/clock.h"
#include "base/diagnostics.h"
#include "base/memory.h"

/* What is left of a huge file is indexed a little at a time. */
#define FIRST_INDEX_NS (3 * NS_PER_SECOND)
/* Variables of no size, and aliases, can lie inside another. */
#define LOOK_BACK_LIMIT 8

struct dwarf_reading {
	struct debug_file own, shared;
	bool skips_shared;
	struct background_job job;
};

static void end_reading(struct debug_info *info)
{
	debug_file_close(&info->reading->own);
	debug_file_close(&info->reading->shared);
	free(info->reading);
	info->reading = NULL;
}

static void release(struct module_annex *annex)
{
	struct debug_info *info = CONTAINER_OF(annex, struct debug_info, annex);

	if (info->reading) {
		background_job_await(&info->reading->job, NO_DEADLINE);
		end_reading(info);
	}
	map_release(&info->locals, free);
	type_table_release(&info->types);
	die_index_release(&info->index);
	source_table_free(info->sources);
	image_free(info->image);
	image_free(info->shared_image);
	free(info);
}

/* The module's own image has finished reading, and has hidden these sections from libdw. */
static struct debug_file open_dwarf(struct address_space *space, const struct loaded_file *file,
				    struct debug_search *search)
{
	const struct mapping *mapping = address_space_find(space, file->code);
	struct debug_file own = {.fd = mapping ? address_space_open(space, mapping) : -1};
	const char *path = file->module->path;

	own.image = own.fd < 0 ? NULL : image_from_fd(own.fd);
	if (own.image && image_has_sources(own.image)) {
		buffer_add_text(&own.path, path);
		return own;
	}

	struct debug_file separate =
		debug_file_find(search, own.image ? own.image : file->module->tables.image, path);
	debug_file_close(&own);
	image_free(own.image);
	return separate;
}

static void read_dwarf(void *argument)
{
	struct debug_info *info = argument;
	Dwarf *dwarf = image_load_dwarf_with_variables(info->image);

	if (dwarf && info->shared_image && !info->reading->skips_shared &&
	    image_load_dwarf_with_variables(info->shared_image))
		dwarf_setalt(dwarf, info->shared_image->dwarf);
	if (!dwarf)
		return;
	info->sources = source_table_new(dwarf);
	info->index.dwarf = dwarf;
	info->types.index = &info->index;
	die_index_extend(&info->index, clock_ns(CLOCK_THREAD_CPUTIME_ID) + FIRST_INDEX_NS);
}

static size_t count_starting_by(const struct debug_info *info, uint64_t address)
{
	size_t low = 0, high = info->index.global_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (info->index.globals[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The linker moves a library's variables into the program that uses them, which only declares them.
 */
static void add_externs(struct debug_info *info, const struct symbol_table *symbols)
{
	struct symbol symbol;

	for (size_t i = 0; symbol_table_get(symbols, i, &symbol); i++) {
		size_t before = count_starting_by(info, symbol.address);

		if (!symbol.is_local &&
		    (!before || info->index.globals[before - 1].address != symbol.address))
			die_index_place_extern(&info->index, symbol.name, symbol.name_length,
					       symbol.address);
	}
	die_index_extend(&info->index, 0);
}

/* Says so, too. */
static bool is_too_large(struct debug_file *file)
{
	if (!file->image || !image_is_slow_to_inflate(file->image))
		return false;

	AUTO_FREE char *shown = xstrdup(buffer_string(&file->path));
	for (char *at = shown; *at; at++) {
		if (*at < ' ' || *at > '~')
			*at = '?';
	}
	say("%s: its compressed DWARF is too large to name locks by; "
	    "objcopy --decompress-debug-sections would help",
	    shown);
	return true;
}

static void begin_reading(struct debug_info *info, struct debug_file own,
			  struct debug_search *search)
{
	struct dwarf_reading *reading = xcalloc(1, sizeof *reading);

	reading->own = own;
	reading->shared =
		debug_file_find_shared(search, own.image, buffer_string(&reading->own.path));
	info->shared_image = reading->shared.image;
	reading->skips_shared = is_too_large(&reading->shared);
	info->reading = reading;
	background_job_start(&reading->job, read_dwarf, info);
}

static bool await_reading(struct debug_info *info, struct time_limit *limit)
{
	if (!limit)
		return background_job_await(&info->reading->job, NO_DEADLINE);
	if (background_job_await(&info->reading->job, info->is_slow ? 0 : limit->deadline_ns))
		return true;
	info->is_slow = limit->was_missed = true;
	return false;
}

static void take_reading(struct debug_info *info, const struct loaded_file *file)
{
	end_reading(info);
	info->annex.weight =
		info->image->weight + (info->shared_image ? info->shared_image->weight : 0);
	if (info->sources)
		add_externs(info, module_tables_data_symbols(&file->module->tables));
}

static struct debug_info *debug_info_new(struct address_space *space, pid_t tid,
					 const struct loaded_file *file)
{
	struct debug_search search = {.tid = tid,
				      .debuginfod = address_space_modules(space)->debuginfod};
	struct debug_info *info = xcalloc(1, sizeof *info);
	struct debug_file dwarf = open_dwarf(space, file, &search);

	info->annex.release = release;
	info->id = clock_ns(CLOCK_MONOTONIC);
	info->image = dwarf.image;
	if (dwarf.image && !is_too_large(&dwarf))
		begin_reading(info, dwarf, &search);
	else
		debug_file_close(&dwarf);
	if (search.awaited.length)
		file->module->awaited = search.awaited;
	return info;
}

struct debug_info *debug_info_of(struct address_space *space, const struct waiter_view *waiter,
				 const struct loaded_file *file)
{
	struct module_tables *tables = &file->module->tables;

	if (!tables->annex)
		tables->annex = &debug_info_new(space, waiter->tid, file)->annex;

	struct debug_info *info = CONTAINER_OF(tables->annex, struct debug_info, annex);
	if (info->reading && await_reading(info, waiter->limit))
		take_reading(info, file);
	return !info->reading && info->sources ? info : NULL;
}

const struct type *debug_info_global_type(struct debug_info *info, struct global *global)
{
	if (!global->type)
		global->type = type_of_variable(&info->types, &global->die);
	return global->type;
}

struct global *debug_info_global_at(struct debug_info *info, uint64_t address)
{
	size_t end = count_starting_by(info, address);

	for (size_t back = 1; back <= min_u64(end, LOOK_BACK_LIMIT); back++) {
		struct global *global = &info->index.globals[end - back];

		if (address - global->address < debug_info_global_type(info, global)->size &&
		    dwarf_diename(&global->die))
			return global;
	}
	return NULL;
}
