#include "symbols/maps/module_tables.h"

#include "base/memory.h"
#include "symbols/elf/mini_debug_info.h"

static void load_sources(struct module_tables *tables, struct image *image, const char *path,
			 struct debug_search *search)
{
	if (!image_has_sources(image))
		return;

	struct debug_file shared = debug_file_find_shared(search, image, path);
	Dwarf *dwarf = image_load_dwarf(image);

	tables->shared_debug_image = shared.image;
	if (dwarf && shared.image && image_load_dwarf(shared.image))
		dwarf_setalt(dwarf, shared.image->dwarf);
	debug_file_close(&shared);
	if (dwarf)
		tables->sources = source_table_new(dwarf);
}

static void load_debug_file(struct module_tables *tables, const char *path, bool wants_sources,
			    struct debug_search *search)
{
	struct debug_file debug = debug_file_find(search, tables->image, path);

	tables->debug_image = debug.image;
	if (debug.image && !tables->symbols)
		tables->symbols = symbol_table_full(debug.image);
	if (debug.image && wants_sources)
		load_sources(tables, debug.image, buffer_string(&debug.path), search);
	debug_file_close(&debug);
}

void module_tables_load(struct module_tables *tables, struct image *image, const char *path,
			enum stack_detail detail, struct debug_search *search)
{
	tables->image = image;
	tables->symbols = symbol_table_full(image);
	if (detail >= STACK_SOURCE)
		load_sources(tables, image, path, search);

	bool lacks_sources = detail >= STACK_SOURCE && !tables->sources;
	if (!tables->symbols || lacks_sources)
		load_debug_file(tables, path, lacks_sources, search);
	if (!tables->symbols) {
		tables->symbols = symbol_table_exported(image);
		tables->mini_image = mini_debug_info_read(image);
		if (tables->mini_image)
			tables->mini_symbols = symbol_table_full(tables->mini_image);
	}
	tables->go = go_table_read(image);
	image_load_unwind_tables(image);
	image_finish_reading(image);
}

void module_tables_release(struct module_tables *tables)
{
	if (tables->annex)
		tables->annex->release(tables->annex);
	source_table_free(tables->sources);
	free(tables->go);
	symbol_table_free(tables->data_symbols);
	symbol_table_free(tables->mini_symbols);
	symbol_table_free(tables->symbols);
	image_free(tables->mini_image);
	image_free(tables->debug_image);
	image_free(tables->image);
	image_free(tables->shared_debug_image);
	*tables = (struct module_tables){0};
}

size_t module_tables_weight(const struct module_tables *tables)
{
	const struct image *images[] = {tables->image, tables->debug_image,
					tables->shared_debug_image, tables->mini_image};
	size_t weight = tables->annex ? tables->annex->weight : 0;

	for (size_t i = 0; i < ARRAY_LENGTH(images); i++)
		weight += images[i] ? images[i]->weight : 0;
	return weight;
}

void module_tables_name(const struct module_tables *tables, struct frame_pool *pool,
			struct frame *frame)
{
	struct symbol symbol;
	struct go_code go;

	if (!symbol_table_find(tables->symbols, frame->offset, &symbol) &&
	    !symbol_table_find(tables->mini_symbols, frame->offset, &symbol)) {
		if (!go_table_find(tables->go, frame->offset, &go))
			return;
		symbol = (struct symbol){go.function, strlen(go.function),
					 .address = go.function_start};
	}
	frame->symbol = frame_pool_symbol(pool, symbol.name, symbol.name_length);
	frame->symbol_offset = frame->offset - symbol.address;
}

const struct symbol_table *module_tables_data_symbols(struct module_tables *tables)
{
	if (!tables->data_symbols)
		tables->data_symbols = symbol_table_data(tables->symbols);
	return tables->data_symbols;
}

static struct source_place place_at(const struct module_tables *tables, uint64_t address)
{
	struct source_place place = {0};
	struct go_code go;

	if (tables->sources)
		place = source_table_place(tables->sources, address);
	if (!place.file && go_table_find(tables->go, address, &go))
		place = (struct source_place){go.file, go.line};
	return place;
}

static const struct frame *placed(struct frame_pool *pool, struct frame frame,
				  struct source_place place)
{
	frame.file = place.file ? frame_pool_text(pool, place.file, SIZE_MAX) : NULL;
	frame.line = place.line;
	return frame_pool_get(pool, &frame);
}

size_t module_tables_add_source(const struct module_tables *tables, struct frame_pool *pool,
				enum stack_detail detail, struct frame frame, uint64_t address,
				const struct frame *frames[FRAMES_AT_ADDRESS_LIMIT])
{
	struct inlined_call calls[INLINE_DEPTH_LIMIT];
	struct source_place place = {0};
	size_t depth = 0, count = 0;

	if (detail >= STACK_SOURCE)
		place = place_at(tables, address);
	if (detail >= STACK_INLINE && tables->sources)
		depth = source_table_inlined_calls(tables->sources, address, calls);
	while (depth--) {
		const char *name = calls[depth].function;
		struct frame inlined = {
			.module = frame.module,
			.offset = frame.offset,
			.symbol = name ? frame_pool_symbol(pool, name, SIZE_MAX) : NULL,
			.inlined = true,
		};

		frames[count++] = placed(pool, inlined, place);
		place = calls[depth].caller;
	}
	frames[count++] = placed(pool, frame, place);
	return count;
}
