#include "locks/names/loaded_file.h"

bool loaded_file_of_code(struct address_space *space, remote_ptr code, struct loaded_file *file)
{
	struct mapping *mapping = address_space_find(space, code);

	if (!mapping)
		return false;
	address_space_load(space, mapping);

	const struct image *image = mapping->module->tables.image;
	if (!image)
		return false;
	/* A mapping starts at a page, which may be before its segment does. */
	for (size_t i = 0; i < image->segment_count; i++) {
		const GElf_Phdr *segment = &image->segments[i];
		remote_ptr start = segment->p_offset + mapping->bias;

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) ||
		    start >= mapping->region.end ||
		    start + segment->p_filesz <= mapping->region.start)
			continue;
		*file = (struct loaded_file){mapping->module, code, start - segment->p_vaddr,
					     mapping->is_permanent};
		return true;
	}
	return false;
}

bool loaded_file_of_data(struct address_space *space, remote_ptr address, struct loaded_file *file)
{
	remote_ptr code = address_space_code_before(space, address);

	if (!code || !loaded_file_of_code(space, code, file))
		return false;

	const struct image *image = file->module->tables.image;
	for (size_t i = 0; i < image->segment_count; i++) {
		const GElf_Phdr *segment = &image->segments[i];

		if (segment->p_type == PT_LOAD &&
		    address - file->bias - segment->p_vaddr < segment->p_memsz)
			return true;
	}
	return false;
}

static struct data_symbol as_loaded(struct address_space *space, const struct loaded_file *file,
				    const struct symbol *symbol)
{
	struct frame_pool *pool = &address_space_modules(space)->frames;

	return (struct data_symbol){frame_pool_symbol(pool, symbol->name, symbol->name_length),
				    symbol->address + file->bias, symbol->size};
}

bool loaded_file_symbol_at(struct address_space *space, const struct loaded_file *file,
			   remote_ptr address, struct data_symbol *symbol)
{
	struct symbol found;

	if (!symbol_table_find(module_tables_data_symbols(&file->module->tables),
			       address - file->bias, &found))
		return false;
	*symbol = as_loaded(space, file, &found);
	return true;
}

bool loaded_file_symbol_named(struct address_space *space, const struct loaded_file *file,
			      const char *name, struct data_symbol *symbol)
{
	struct symbol found;

	if (!symbol_table_find_named(module_tables_data_symbols(&file->module->tables), name,
				     &found))
		return false;
	*symbol = as_loaded(space, file, &found);
	return true;
}
