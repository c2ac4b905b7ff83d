#include "symbols/elf/source_table.h"

#include "base/macros.h"
#include "base/map.h"
#include "base/memory.h"

#include <dwarf.h>

#define NESTING_LIMIT 512
/* Entries and ranges that one question may visit: damaged ones can lead to each other. */
#define WORK_LIMIT 20000000

struct range {
	uint64_t start, end;
	Dwarf_Die die;
};

struct range_list {
	struct range *ranges;
	size_t count, capacity;
};

struct source_table {
	struct range_list units; /* Not from .debug_aranges, which clang and Go leave out. */
	struct map functions;    /* A range_list for each unit that has been asked about. */
	long work_left;
};

static void add_ranges(struct source_table *table, struct range_list *list, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0;
	     table->work_left-- > 0 && (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		/* Linkers move the code that they discard to address 0. */
		if (!start)
			continue;
		list->ranges = array_grow(list->ranges, list->count, &list->capacity,
					  sizeof *list->ranges);
		list->ranges[list->count++] = (struct range){start, end, *die};
	}
}

static Dwarf_Die *die_at(const struct range_list *list, uint64_t address)
{
	for (size_t i = 0; i < list->count; i++) {
		if (list->ranges[i].start <= address && address < list->ranges[i].end)
			return &list->ranges[i].die;
	}
	return NULL;
}

struct source_table *source_table_new(Dwarf *dwarf)
{
	struct source_table *table = xcalloc(1, sizeof *table);
	Dwarf_Die unit;

	table->work_left = WORK_LIMIT;
	/* Asking for the split unit too would make libdw open any path that the DWARF names. */
	for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;) {
		if (unit.addr)
			add_ranges(table, &table->units, &unit);
	}
	return table;
}

static void free_range_list(void *list)
{
	free(((struct range_list *)list)->ranges);
	free(list);
}

void source_table_free(struct source_table *table)
{
	if (!table)
		return;
	map_release(&table->functions, free_range_list);
	free(table->units.ranges);
	free(table);
}

static struct source_place place_of(const char *file, uint64_t line)
{
	return file && line ? (struct source_place){file, (uint32_t)line}
			    : (struct source_place){0};
}

struct source_place source_table_place(struct source_table *table, uint64_t address)
{
	Dwarf_Die *unit = die_at(&table->units, address);
	Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, address) : NULL;
	int line = 0;

	if (!row || dwarf_lineno(row, &line) != 0)
		return (struct source_place){0};
	return place_of(dwarf_linesrc(row, NULL, NULL), (uint32_t)line);
}

/* Functions can be anywhere: in a namespace, a class, or a class inside another function. */
static void add_functions(struct source_table *table, struct range_list *list, Dwarf_Die *unit)
{
	Dwarf_Die path[NESTING_LIMIT];
	size_t depth = dwarf_child(unit, &path[0]) == 0;

	while (depth && table->work_left-- > 0) {
		Dwarf_Die *die = &path[depth - 1];

		if (dwarf_tag(die) == DW_TAG_subprogram)
			add_ranges(table, list, die);
		if (depth < NESTING_LIMIT && dwarf_child(die, &path[depth]) == 0) {
			depth++;
			continue;
		}
		while (depth && dwarf_siblingof(&path[depth - 1], &path[depth - 1]) != 0)
			depth--;
	}
}

static Dwarf_Die *function_at(struct source_table *table, Dwarf_Die *unit, uint64_t address)
{
	struct range_list *functions = map_get(&table->functions, (uintptr_t)unit->addr);

	if (!functions) {
		functions = xcalloc(1, sizeof *functions);
		add_functions(table, functions, unit);
		map_put(&table->functions, (uintptr_t)unit->addr, functions);
	}
	return die_at(functions, address);
}

bool source_table_function(struct source_table *table, uint64_t address, Dwarf_Die *function)
{
	table->work_left = WORK_LIMIT;

	Dwarf_Die *unit = die_at(&table->units, address);
	Dwarf_Die *found = unit ? function_at(table, unit, address) : NULL;

	if (found)
		*function = *found;
	return found;
}

/* Moves SCOPE to its block or inlined call that holds ADDRESS. */
static bool enter_scope(Dwarf_Die *scope, uint64_t address)
{
	for (int end = dwarf_child(scope, scope); !end; end = dwarf_siblingof(scope, scope)) {
		if (dwarf_haspc(scope, address) > 0)
			return true;
	}
	return false;
}

static const char *function_name(Dwarf_Die *die)
{
	static const unsigned kinds[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
	Dwarf_Attribute attribute;

	for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++) {
		const char *name =
			dwarf_formstring(dwarf_attr_integrate(die, kinds[i], &attribute));

		/* In C, a linkage name is an alias, such as __GI_read. */
		if (name && *name && (kinds[i] == DW_AT_name || (name[0] == '_' && name[1] != '_')))
			return name;
	}
	return NULL;
}

static struct source_place caller_of(Dwarf_Die *unit, Dwarf_Die *call)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) != 0 ||
	    dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line) != 0 ||
	    dwarf_getsrcfiles(unit, &files, NULL) != 0)
		return (struct source_place){0};
	return place_of(dwarf_filesrc(files, file, NULL, NULL), line);
}

size_t source_table_inlined_calls(struct source_table *table, uint64_t address,
				  struct inlined_call calls[INLINE_DEPTH_LIMIT])
{
	table->work_left = WORK_LIMIT;

	Dwarf_Die *unit = die_at(&table->units, address);
	Dwarf_Die *function = unit ? function_at(table, unit, address) : NULL;
	size_t count = 0;

	if (!function)
		return 0;
	for (Dwarf_Die scope = *function;
	     count < INLINE_DEPTH_LIMIT && enter_scope(&scope, address);) {
		if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
			calls[count++] = (struct inlined_call){function_name(&scope),
							       caller_of(unit, &scope)};
	}
	return count;
}
