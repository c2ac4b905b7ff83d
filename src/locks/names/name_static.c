#include "locks/names/lookup.h"

#include "base/clock.h"

#include <inttypes.h>

#define FURTHER_INDEX_NS (10 * NS_PER_MS)

void lookup_extend_index(const struct lookup *lookup, struct debug_info *info)
{
	if (!lookup->is_hurried && lock_search_has_time(lookup->sought))
		die_index_extend(&info->index,
				 clock_ns(CLOCK_THREAD_CPUTIME_ID) + FURTHER_INDEX_NS);
}

static bool name_by_dwarf(const struct lookup *lookup, const struct loaded_file *file)
{
	struct debug_info *info =
		debug_info_of(lookup->waiter->space, lookup->waiter->waiter, file);
	struct finding *finding = lookup->finding;

	if (!info)
		return false;
	lookup_extend_index(lookup, info);

	struct global *global = debug_info_global_at(info, lookup->sought->word - file->bias);
	finding->is_provisional = !global && !info->index.is_complete;
	if (!global)
		return false;

	struct object object = {global->type, NULL, global->address + file->bias, NO_STEP};
	enum fit fit = object_narrow(lookup->sought, &object);

	finding->origin = VARIABLE_GLOBAL;
	die_index_add_name(&info->index, &global->die, &finding->name, &finding->function);
	finding_set_lock(finding, lookup->sought, &object, fit);
	return true;
}

bool name_static(const struct lookup *lookup, const struct loaded_file *file)
{
	struct finding *finding = lookup->finding;
	remote_ptr word = lookup->sought->word;
	struct data_symbol symbol;

	finding_set_file(finding, file);
	if (name_by_dwarf(lookup, file))
		return true;
	if (!loaded_file_symbol_at(lookup->waiter->space, file, word, &symbol))
		return false;
	finding->origin = VARIABLE_SYMBOL;
	buffer_printf(&finding->name, "%.*s", NAME_PART_LIMIT, symbol.name);
	if (word != symbol.address)
		buffer_printf(&finding->name, "+%#" PRIx64, word - symbol.address);
	return true;
}
