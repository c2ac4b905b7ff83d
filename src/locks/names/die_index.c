#include "locks/names/die_index.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/memory.h"

#define NESTING_LIMIT 64
#define ORIGIN_LIMIT 8
/* Link-time optimization can put a whole program into one unit. */
#define UNIT_ENTRY_LIMIT 10000000
#define NO_SCOPE UINT32_MAX

/* A namespace, class or function, and the entries inside it. */
struct scope {
	char *start, *end;
	const char *name; /* NULL for a function, whose name is slow to find and seldom needed. */
	uint32_t parent, tag;
	uint64_t hash; /* Of the qualified name. */
};

struct unit {
	struct scope *scopes; /* Sorted by start. */
	size_t count, capacity;
};

struct definition {
	Dwarf_Die die;
	bool is_ambiguous;
};

struct unit_walk {
	struct die_index *index;
	struct unit *unit;
	long entries_left;
};

static void free_unit(void *unit)
{
	free(((struct unit *)unit)->scopes);
	free(unit);
}

void die_index_release(struct die_index *index)
{
	map_release(&index->units, free_unit);
	map_release(&index->definitions, free);
	map_release(&index->externs, free);
	free(index->globals);
	free(index->found);
}

static bool is_aggregate(unsigned tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static uint64_t hash_in(const struct unit *unit, uint32_t parent, const char *name)
{
	return hash_mix_text((parent == NO_SCOPE ? 0 : unit->scopes[parent].hash) + 1, name,
			     SIZE_MAX);
}

static void add_definition(struct die_index *index, Dwarf_Die *die, uint64_t hash)
{
	struct definition *known = map_get(&index->definitions, hash);

	if (known) {
		known->is_ambiguous |= dwarf_bytesize(&known->die) != dwarf_bytesize(die);
		return;
	}
	known = xcalloc(1, sizeof *known);
	known->die = *die;
	map_put(&index->definitions, hash, known);
}

static uint32_t add_scope(struct unit_walk *walk, Dwarf_Die *die, unsigned tag, uint32_t parent)
{
	struct unit *unit = walk->unit;
	const char *name = tag == DW_TAG_subprogram ? NULL : dwarf_diename(die);
	uint64_t hash = hash_in(unit, parent, name);

	unit->scopes = array_grow(unit->scopes, unit->count, &unit->capacity, sizeof *unit->scopes);
	unit->scopes[unit->count] = (struct scope){die->addr, die->addr, name, parent, tag, hash};
	if (name && is_aggregate(tag) && dwarf_hasattr(die, DW_AT_byte_size))
		add_definition(walk->index, die, hash);
	return (uint32_t)unit->count++;
}

static void add_global(struct die_index *index, const Dwarf_Die *die, uint64_t address)
{
	index->found = array_grow(index->found, index->found_count, &index->found_capacity,
				  sizeof *index->found);
	index->found[index->found_count++] = (struct global){.address = address, .die = *die};
}

static void add_if_global(struct die_index *index, Dwarf_Die *die)
{
	Dwarf_Attribute location;
	Dwarf_Block block;
	Dwarf_Op *ops;
	size_t count;
	uint64_t address;

	/* libdw keeps what it parses, so the first byte weeds out the locals. */
	if (!dwarf_attr(die, DW_AT_location, &location) ||
	    dwarf_formblock(&location, &block) != 0 || !block.length ||
	    (block.data[0] != DW_OP_addr && block.data[0] != DW_OP_addrx))
		return;
	/* Linkers move what they discard to address 0. */
	if (dwarf_getlocation(&location, &ops, &count) != 0 || count != 1 ||
	    !die_operand_address(&location, ops, &address) || !address)
		return;
	add_global(index, die, address);
}

static void add_extern(struct die_index *index, Dwarf_Die *die, uint32_t scope)
{
	Dwarf_Attribute attribute;
	const char *name = dwarf_formstring(dwarf_attr(die, DW_AT_linkage_name, &attribute));

	if (!name && scope == NO_SCOPE)
		name = dwarf_diename(die);

	uint64_t hash = hash_mix_text(1, name, SIZE_MAX);
	if (name && !map_get(&index->externs, hash))
		map_put(&index->externs, hash, memcpy(xcalloc(1, sizeof *die), die, sizeof *die));
}

void die_index_place_extern(struct die_index *index, const char *name, size_t length,
			    uint64_t address)
{
	Dwarf_Die *die = map_get(&index->externs, hash_mix_text(1, name, length));

	if (die)
		add_global(index, die, address);
}

static char *walk_children(struct unit_walk *walk, Dwarf_Die *parent, uint32_t scope,
			   unsigned depth);

/* Returns where the entry after DIE and its children starts, or NULL. */
static char *walk_entry(struct unit_walk *walk, Dwarf_Die *die, uint32_t scope, unsigned depth)
{
	unsigned tag = (unsigned)dwarf_tag(die);
	bool is_scope = is_aggregate(tag) || tag == DW_TAG_namespace ||
			(tag == DW_TAG_subprogram && !dwarf_hasattr(die, DW_AT_declaration));
	Dwarf_Die next = {0};

	if (tag == DW_TAG_variable && dwarf_hasattr(die, DW_AT_declaration))
		add_extern(walk->index, die, scope);
	else if (tag == DW_TAG_variable)
		add_if_global(walk->index, die);
	if (depth == NESTING_LIMIT || dwarf_haschildren(die) <= 0 ||
	    (!is_scope && tag != DW_TAG_lexical_block))
		return dwarf_siblingof(die, &next) < 0 ? NULL : next.addr;
	if (!is_scope)
		return walk_children(walk, die, scope, depth + 1);

	uint32_t inner = add_scope(walk, die, tag, scope);
	char *end = walk_children(walk, die, inner, depth + 1);

	walk->unit->scopes[inner].end = end;
	return end;
}

/* Asking libdw for each parent's sibling would read its children again. */
static char *walk_children(struct unit_walk *walk, Dwarf_Die *parent, uint32_t scope,
			   unsigned depth)
{
	Dwarf *dwarf = dwarf_cu_getdwarf(parent->cu);
	Dwarf_Die die = {0};

	if (dwarf_child(parent, &die) != 0) {
		die.addr = NULL;
		return dwarf_siblingof(parent, &die) < 0 ? NULL : die.addr;
	}
	while (walk->entries_left-- > 0) {
		char *next = walk_entry(walk, &die, scope, depth);

		if (!next || next <= (char *)die.addr || !dwarf_die_addr_die(dwarf, next, &die) ||
		    die.cu != parent->cu)
			break;
		if (!*next)
			return next + 1;
	}
	return NULL;
}

static struct unit *unit_of(struct die_index *index, Dwarf_Die *die)
{
	struct unit_walk walk = {index, map_get(&index->units, (uintptr_t)die->cu),
				 UNIT_ENTRY_LIMIT};
	Dwarf_Die top;

	if (walk.unit)
		return walk.unit;
	walk.unit = xcalloc(1, sizeof *walk.unit);
	map_put(&index->units, (uintptr_t)die->cu, walk.unit);
	if (dwarf_diecu(die, &top, NULL, NULL))
		walk_children(&walk, &top, NO_SCOPE, 0);
	return walk.unit;
}

static int compare_globals(const void *left, const void *right)
{
	const struct global *a = left, *b = right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return (a->die.addr > b->die.addr) - (a->die.addr < b->die.addr);
}

/* Each unit that uses an inline variable describes it. */
static bool is_repeat(struct global *a, struct global *b)
{
	if (a->address != b->address)
		return false;

	const char *name = dwarf_diename(&a->die), *other = dwarf_diename(&b->die);
	return name && other && strcmp(name, other) == 0;
}

static void sort_in_found(struct die_index *index)
{
	size_t total = index->global_count + index->found_count, kept = 0;
	struct global *all = xreallocarray(index->globals, total, sizeof *all);

	memcpy(all + index->global_count, index->found, index->found_count * sizeof *all);
	qsort(all, total, sizeof *all, compare_globals);
	for (size_t i = 0; i < total; i++) {
		if (!kept || !is_repeat(&all[kept - 1], &all[i]))
			all[kept++] = all[i];
	}
	index->globals = all;
	index->global_count = kept;
	index->found_count = 0;
}

void die_index_extend(struct die_index *index, uint64_t deadline)
{
	Dwarf_Die top;

	while (!index->is_complete && clock_ns(CLOCK_THREAD_CPUTIME_ID) < deadline) {
		/* Asking for the split unit too would make libdw open any path that the DWARF
		 * names. */
		if (dwarf_get_units(index->dwarf, index->last_unit, &index->last_unit, NULL, NULL,
				    &top, NULL) != 0)
			index->is_complete = true;
		else if (top.addr)
			unit_of(index, &top);
	}
	if (index->found_count)
		sort_in_found(index);
}

static uint32_t scope_around(const struct unit *unit, const char *entry)
{
	size_t low = 0, high = unit->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (unit->scopes[middle].start < entry)
			low = middle + 1;
		else
			high = middle;
	}

	uint32_t scope = low ? (uint32_t)low - 1 : NO_SCOPE;
	/* Without an end, it reaches that of the unit. */
	while (scope != NO_SCOPE && unit->scopes[scope].end && unit->scopes[scope].end <= entry)
		scope = unit->scopes[scope].parent;
	return scope;
}

/* A definition often stands outside the scope that it is declared in. */
static Dwarf_Die first_declaration(Dwarf_Die die)
{
	Dwarf_Attribute link;

	for (unsigned i = 0; i < ORIGIN_LIMIT; i++) {
		Dwarf_Die earlier;

		if ((!dwarf_attr(&die, DW_AT_abstract_origin, &link) &&
		     !dwarf_attr(&die, DW_AT_specification, &link)) ||
		    !dwarf_formref_die(&link, &earlier))
			break;
		die = earlier;
	}
	return die;
}

/* Returns the function at which the qualifiers end, or NO_SCOPE. */
static uint32_t add_qualifiers(const struct unit *unit, uint32_t at, struct buffer *name)
{
	if (at == NO_SCOPE || unit->scopes[at].tag == DW_TAG_subprogram)
		return at;

	const struct scope *scope = &unit->scopes[at];
	uint32_t function = add_qualifiers(unit, scope->parent, name);

	/* Rust has namespaces such as {impl#0}. */
	if (scope->name && scope->name[0] != '{')
		buffer_printf(name, "%.*s::", NAME_PART_LIMIT, scope->name);
	return function;
}

void die_index_add_name(struct die_index *index, Dwarf_Die *die, struct buffer *name,
			struct buffer *function)
{
	Dwarf_Die declared = first_declaration(*die), outer;
	const struct unit *unit = unit_of(index, &declared);
	uint32_t around = add_qualifiers(unit, scope_around(unit, declared.addr), name);
	const char *own = dwarf_diename(die);

	buffer_printf(name, "%.*s", NAME_PART_LIMIT, own ? own : "");
	if (function && around != NO_SCOPE &&
	    dwarf_die_addr_die(dwarf_cu_getdwarf(declared.cu), unit->scopes[around].start, &outer))
		die_index_add_name(index, &outer, function, NULL);
}

const char *die_index_namespace(struct die_index *index, Dwarf_Die *die)
{
	Dwarf_Die declared = first_declaration(*die);
	const struct unit *unit = unit_of(index, &declared);
	uint32_t at = scope_around(unit, declared.addr);

	if (at == NO_SCOPE)
		return NULL;
	while (unit->scopes[at].parent != NO_SCOPE)
		at = unit->scopes[at].parent;
	return unit->scopes[at].tag == DW_TAG_namespace ? unit->scopes[at].name : NULL;
}

bool die_index_definition(struct die_index *index, Dwarf_Die *declaration, Dwarf_Die *definition)
{
	const struct unit *unit = unit_of(index, declaration);
	uint64_t hash =
		hash_in(unit, scope_around(unit, declaration->addr), dwarf_diename(declaration));
	const struct definition *known = map_get(&index->definitions, hash);

	if (!known || known->is_ambiguous)
		return false;
	*definition = known->die;
	return true;
}
