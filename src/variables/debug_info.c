#include "variables/debug_info.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/memory.h"

/* The program waits meanwhile. What is left of a huge file is indexed a little at a time. */
#define FIRST_INDEX_NS NS_PER_SECOND
/* Variables of no size, and aliases, can lie inside another. */
#define LOOK_BACK_LIMIT 8

static void release(struct module_annex *annex)
{
	struct debug_info *info = CONTAINER_OF(annex, struct debug_info, annex);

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

static void load(struct debug_info *info, struct debug_file *file, struct debug_search *search)
{
	struct debug_file shared =
		debug_file_find_shared(search, file->image, buffer_string(&file->path));
	Dwarf *dwarf = image_load_dwarf_with_variables(file->image);

	info->shared_image = shared.image;
	if (dwarf && shared.image && image_load_dwarf_with_variables(shared.image))
		dwarf_setalt(dwarf, shared.image->dwarf);
	debug_file_close(&shared);
	info->annex.weight =
		file->image->weight + (info->shared_image ? info->shared_image->weight : 0);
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
	if (dwarf.image)
		load(info, &dwarf, &search);
	debug_file_close(&dwarf);
	if (info->sources)
		add_externs(info, module_tables_data_symbols(&file->module->tables));
	if (search.awaited.length)
		file->module->awaited = search.awaited;
	return info;
}

struct debug_info *debug_info_of(struct address_space *space, pid_t tid,
				 const struct loaded_file *file)
{
	struct module_tables *tables = &file->module->tables;

	if (!tables->annex)
		tables->annex = &debug_info_new(space, tid, file)->annex;

	struct debug_info *info = CONTAINER_OF(tables->annex, struct debug_info, annex);
	return info->sources ? info : NULL;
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
