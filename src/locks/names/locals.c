#include "locks/names/locals.h"

#include "base/memory.h"
#include "locks/names/library.h"

#define SCOPE_LIMIT 128
#define LOCAL_LIMIT 1024
#define FUNCTION_ENTRY_LIMIT 10000

struct local_list {
	struct local *locals;
	size_t count, capacity;
};

static struct location location_at(Dwarf_Die *die, unsigned name, uint64_t address)
{
	struct location location = {0};

	if (!dwarf_attr(die, name, &location.attribute) ||
	    dwarf_getlocation_addr(&location.attribute, address, &location.operations,
				   &location.count, 1) != 1)
		location.count = 0;
	return location;
}

static bool is_inner_scope(Dwarf_Die *die, uint64_t address)
{
	int tag = dwarf_tag(die);

	return (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
	       dwarf_haspc(die, address) > 0;
}

/* Fills SCOPES from the function, which is the first, inwards. Returns how many there are. */
static size_t find_scopes(Dwarf_Die scopes[SCOPE_LIMIT], uint64_t address)
{
	size_t count = 1;

	for (size_t known = 0; known < count && count < SCOPE_LIMIT; known++) {
		Dwarf_Die child;

		DIE_FOR_EACH_CHILD(&scopes[known], child)
		{
			if (is_inner_scope(&child, address)) {
				scopes[count++] = child;
				break;
			}
		}
	}
	return count;
}

static bool has_library_name(Dwarf_Die *function)
{
	const char *name = dwarf_diename(function);

	return name && library_owns_name(name);
}

static bool is_library_function(struct debug_info *info, Dwarf_Die *function)
{
	return has_library_name(function) ||
	       library_owns_namespace(die_index_namespace(&info->index, function));
}

/* LINE is where the scope's function has got to, or 0. */
static void add_variables(struct debug_info *info, struct local_list *list, Dwarf_Die *scope,
			  struct local like, uint64_t address, uint64_t line)
{
	Dwarf_Block single;
	Dwarf_Die die;

	DIE_FOR_EACH_CHILD(scope, die)
	{
		int tag = dwarf_tag(&die);

		if ((tag != DW_TAG_variable && tag != DW_TAG_formal_parameter) ||
		    list->count == LOCAL_LIMIT)
			continue;
		like.name = dwarf_diename(&die);
		like.location = location_at(&die, DW_AT_location, address);
		if (!like.name || library_owns_name(like.name) || !like.location.count)
			continue;
		like.type = type_of_variable(&info->types, &die);
		/* A list of locations says for itself when a variable has a value. */
		like.is_unset = tag == DW_TAG_variable && line &&
				die_number(&die, DW_AT_decl_line, 0) > line &&
				dwarf_formblock(&like.location.attribute, &single) == 0;
		list->locals = array_grow(list->locals, list->count, &list->capacity, sizeof like);
		list->locals[list->count++] = like;
	}
}

/* The line that the function around scope AT has got to. */
static uint64_t line_in(struct debug_info *info, Dwarf_Die *scopes, size_t count, size_t at,
			uint64_t address)
{
	while (++at < count) {
		if (dwarf_tag(&scopes[at]) == DW_TAG_inlined_subroutine)
			return die_number(&scopes[at], DW_AT_call_line, 0);
	}
	return source_table_place(info->sources, address).line;
}

static struct local_list list_locals(struct debug_info *info, Dwarf_Die function, uint64_t address)
{
	Dwarf_Die scopes[SCOPE_LIMIT] = {function};
	struct local_list list = {0};
	size_t count = find_scopes(scopes, address);

	/* In a libc that is linked in, such functions have plainly named ones inlined. */
	if (has_library_name(&function) && !die_index_namespace(&info->index, &function))
		return list;
	for (size_t i = 0; i < count; i++) {
		if (dwarf_tag(&scopes[i]) == DW_TAG_inlined_subroutine)
			function = scopes[i];
		if (!is_library_function(info, &function))
			add_variables(info, &list, &scopes[i], (struct local){.function = function},
				      address, line_in(info, scopes, count, i, address));
	}
	return list;
}

const struct frame_locals *locals_at(struct debug_info *info, uint64_t address)
{
	struct frame_locals *frame = map_get(&info->locals, address);
	struct local_list list = {0};
	Dwarf_Die function = {0};

	if (frame)
		return frame->function.addr ? frame : NULL;
	if (source_table_function(info->sources, address, &function))
		list = list_locals(info, function, address);
	frame = xcalloc(1, sizeof *frame + list.count * sizeof *list.locals);
	map_put(&info->locals, address, frame);
	if (!function.addr)
		return NULL;
	frame->function = function;
	frame->frame_base = location_at(&function, DW_AT_frame_base, address);
	while (list.count)
		frame->locals[frame->count++] = list.locals[--list.count];
	free(list.locals);
	return frame;
}

static bool may_overlap(struct debug_info *info, Dwarf_Die *variable, const struct local *local)
{
	const struct type *type = type_of_variable(&info->types, variable);
	const char *name = dwarf_diename(variable);
	const Dwarf_Op *own = local->location.operations;
	Dwarf_Attribute attribute;
	Dwarf_Addr base, start, end;
	Dwarf_Op *other;
	size_t count;

	if ((name && strcmp(name, local->name) == 0 && type == local->type) ||
	    !dwarf_attr(variable, DW_AT_location, &attribute))
		return false;
	for (ptrdiff_t at = 0;
	     (at = dwarf_getlocations(&attribute, at, &base, &start, &end, &other, &count)) > 0;) {
		if (count == 1 && other->atom == own->atom &&
		    (other->number - own->number < local->type->size ||
		     own->number - other->number < type->size))
			return true;
	}
	return false;
}

static bool scope_may_overlap(struct debug_info *info, Dwarf_Die *scope, const struct local *local,
			      unsigned depth, long *entries_left)
{
	Dwarf_Die die;

	DIE_FOR_EACH_CHILD(scope, die)
	{
		int tag = dwarf_tag(&die);

		if (depth == SCOPE_LIMIT || --*entries_left < 0 ||
		    (tag == DW_TAG_variable && may_overlap(info, &die, local)))
			return true;
		if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
		    scope_may_overlap(info, &die, local, depth + 1, entries_left))
			return true;
	}
	return false;
}

bool locals_may_share_place(struct debug_info *info, const struct frame_locals *frame,
			    const struct local *local)
{
	Dwarf_Die function = frame->function;
	long entries_left = FUNCTION_ENTRY_LIMIT;

	return local->location.count != 1 ||
	       scope_may_overlap(info, &function, local, 0, &entries_left);
}

static bool returns_to(Dwarf_Die *die, uint64_t address)
{
	int tag = dwarf_tag(die);
	Dwarf_Attribute attribute;
	Dwarf_Addr found;

	return (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site) &&
	       dwarf_attr(die, tag == DW_TAG_call_site ? DW_AT_call_return_pc : DW_AT_low_pc,
			  &attribute) &&
	       dwarf_formaddr(&attribute, &found) == 0 && found == address;
}

static bool find_parameter(Dwarf_Die *call, uint64_t number, struct location *value)
{
	Dwarf_Die parameter;

	DIE_FOR_EACH_CHILD(call, parameter)
	{
		struct location passed_in = location_at(&parameter, DW_AT_location, 0);

		if (passed_in.count != 1 || passed_in.operations->atom != DW_OP_reg0 + number)
			continue;
		*value = location_at(&parameter, DW_AT_call_value, 0);
		if (!value->count)
			*value = location_at(&parameter, DW_AT_GNU_call_site_value, 0);
		return value->count;
	}
	return false;
}

bool locals_passed_value(const struct frame_locals *caller, uint64_t address, uint64_t number,
			 struct location *value)
{
	Dwarf_Die scopes[SCOPE_LIMIT] = {caller->function}, call;

	for (size_t count = find_scopes(scopes, address - 1); count--;) {
		DIE_FOR_EACH_CHILD(&scopes[count], call)
		{
			if (returns_to(&call, address))
				return find_parameter(&call, number, value);
		}
	}
	return false;
}
