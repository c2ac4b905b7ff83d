#include "locks/names/type.h"

#include "base/memory.h"
#include "locks/names/library.h"

#define NESTING_LIMIT 64
#define DIMENSION_LIMIT 8
/* For all of a file's types together. */
#define MEMBER_LIMIT 4000000
#define FUTEX_SIZE 4

static const struct type unknown_type;

static const struct type *read_type(struct type_table *table, Dwarf_Die *die, unsigned depth);

void type_table_release(struct type_table *table)
{
	for (struct type *type = table->all, *next; type; type = next) {
		next = type->next;
		free(type->members);
		free(type);
	}
	map_release(&table->by_die, NULL);
}

static struct type *new_type(struct type_table *table)
{
	struct type *type = xcalloc(1, sizeof *type);

	type->next = table->all;
	table->all = type;
	return type;
}

static const struct type *type_of(struct type_table *table, Dwarf_Die *die, unsigned depth)
{
	Dwarf_Die type;

	return die_reference(die, DW_AT_type, &type) ? read_type(table, &type, depth + 1)
						     : &unknown_type;
}

static uint64_t address_size(Dwarf_Die *die)
{
	Dwarf_Die unit;
	uint8_t size = 0;

	dwarf_diecu(die, &unit, &size, NULL);
	return size;
}

static void read_pointer(struct type *type, Dwarf_Die *die)
{
	type->size = address_size(die);
	if (!die_reference(die, DW_AT_type, &type->target_die))
		return;
	type->kind = TYPE_POINTER;
	type->contents = HOLDS_POINTER;
	type->is_reference = dwarf_tag(die) != DW_TAG_pointer_type || die_is_rust(die);
}

static void make_array(struct type *array, const struct type *element, uint64_t count)
{
	if (!element->size || element->height >= NESTING_LIMIT ||
	    __builtin_mul_overflow(element->size, count, &array->size)) {
		array->size = 0;
		return;
	}
	array->kind = TYPE_ARRAY;
	array->target = element;
	array->height = element->height + 1;
	array->contents = element->contents;
	array->is_open_ended = !count;
}

static void read_array(struct type_table *table, struct type *type, Dwarf_Die *die, unsigned depth)
{
	const struct type *element = type_of(table, die, depth);
	uint64_t counts[DIMENSION_LIMIT];
	size_t dimensions = 0;
	Dwarf_Die range;

	DIE_FOR_EACH_CHILD(die, range)
	{
		if (dimensions == DIMENSION_LIMIT)
			return;
		counts[dimensions++] = die_number(
			&range, DW_AT_count, die_number(&range, DW_AT_upper_bound, UINT64_MAX) + 1);
	}
	while (dimensions--) {
		struct type *array = dimensions ? new_type(table) : type;

		make_array(array, element, counts[dimensions]);
		element = array;
	}
}

/* The member or base DIE, unless it is static, virtual or a bit field. */
static bool read_member(struct type_table *table, Dwarf_Die *die, unsigned depth,
			struct member *member)
{
	int tag = dwarf_tag(die);

	if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
	    table->members_read++ > MEMBER_LIMIT || dwarf_hasattr(die, DW_AT_declaration) ||
	    dwarf_hasattr(die, DW_AT_bit_size))
		return false;
	*member = (struct member){.name = dwarf_diename(die)};
	if (dwarf_hasattr(die, DW_AT_data_member_location))
		member->offset = die_number(die, DW_AT_data_member_location, UINT64_MAX);
	if (member->offset == UINT64_MAX)
		return false;
	member->type = type_of(table, die, depth);
	return member->type->height < NESTING_LIMIT;
}

static void add_member(struct type *type, const struct member *member)
{
	type->members = array_grow(type->members, type->member_count, &type->member_capacity,
				   sizeof *member);
	type->members[type->member_count++] = *member;
	type->contents |= member->type->contents;
	type->height = (unsigned)max_u64(type->height, member->type->height + 1);
	type->is_open_ended = member->type->is_open_ended;
}

static void read_variants(struct type_table *table, struct type *type, Dwarf_Die *part,
			  unsigned depth)
{
	Dwarf_Die variant, inside;
	struct member member;

	type->kind = TYPE_VARIANTS;
	if (die_reference(part, DW_AT_discr, &inside) &&
	    read_member(table, &inside, depth, &member)) {
		type->tag_offset = member.offset;
		type->tag_size = member.type->size;
	}
	DIE_FOR_EACH_CHILD(part, variant)
	{
		if (dwarf_tag(&variant) != DW_TAG_variant || dwarf_child(&variant, &inside) != 0 ||
		    !read_member(table, &inside, depth, &member))
			continue;
		member.name = NULL;
		member.has_tag = dwarf_hasattr(&variant, DW_AT_discr_value);
		member.tag = die_number(&variant, DW_AT_discr_value, 0);
		add_member(type, &member);
	}
}

static void read_members(struct type_table *table, struct type *type, Dwarf_Die *die,
			 unsigned depth)
{
	struct member member;
	Dwarf_Die child;

	type->kind = dwarf_tag(die) == DW_TAG_union_type ? TYPE_UNION : TYPE_STRUCT;
	DIE_FOR_EACH_CHILD(die, child)
	{
		if (dwarf_tag(&child) == DW_TAG_variant_part)
			read_variants(table, type, &child, depth);
		else if (read_member(table, &child, depth, &member))
			add_member(type, &member);
	}
}

static const struct member *member_named(const struct type *type, const char *name)
{
	for (size_t i = 0; i < type->member_count; i++) {
		if (type->members[i].name && strcmp(type->members[i].name, name) == 0)
			return &type->members[i];
	}
	return NULL;
}

/* Where Rust's Vec keeps its pointer changes from release to release. */
static bool find_pointer(const struct type *type, uint64_t *offset, unsigned *steps_left)
{
	for (size_t i = 0; i < type->member_count && *steps_left; i++) {
		--*steps_left;
		if (find_pointer(type->members[i].type, offset, steps_left)) {
			*offset += type->members[i].offset;
			return true;
		}
	}
	return type->kind == TYPE_POINTER;
}

static bool find_element_type(Dwarf_Die *die, Dwarf_Die *element)
{
	Dwarf_Die child;

	DIE_FOR_EACH_CHILD(die, child)
	{
		if (dwarf_tag(&child) == DW_TAG_template_type_parameter)
			return die_reference(&child, DW_AT_type, element);
	}
	return false;
}

static bool read_sequence(struct type *type, Dwarf_Die *die, bool is_library)
{
	const struct member *data = member_named(type, "data_ptr");
	const struct member *length = member_named(type, is_library ? "len" : "length");
	unsigned steps_left = NESTING_LIMIT;

	if (data && length && data->type->kind == TYPE_POINTER && die_is_rust(die)) {
		type->target_die = data->type->target_die;
		type->pointer_offset = data->offset;
		type->bound_offset = length->offset;
		return true;
	}
	if (is_library && library_is_instance(type->name, "Vec") && length) {
		type->bound_offset = length->offset;
		return find_pointer(type, &type->pointer_offset, &steps_left) &&
		       find_element_type(die, &type->target_die);
	}
	type->bound_offset = address_size(die);
	type->has_end = true;
	return is_library && library_is_instance(type->name, "vector") &&
	       type->size == 3 * type->bound_offset && find_element_type(die, &type->target_die);
}

static void make_lock(struct type *type, const char *name)
{
	const struct member *guarded = member_named(type, "data");

	if (!guarded)
		guarded = member_named(type, "value");
	type->kind = TYPE_LOCK;
	type->name = name;
	type->size = type->size ? type->size : library_lock_size(name);
	type->contents = HOLDS_LOCK | (guarded ? guarded->type->contents : 0);
	type->member_count = guarded ? 1 : 0;
	if (guarded)
		type->members[0] =
			(struct member){.offset = guarded->offset, .type = guarded->type};
}

static void hide_library_members(struct type *type)
{
	if (!library_is_wrapper(type->name)) {
		type->kind = TYPE_OPAQUE;
		type->contents = 0;
		return;
	}
	/* The library's unions only delay construction. */
	if (type->kind == TYPE_UNION)
		type->kind = TYPE_STRUCT;
	for (size_t i = 0; i < type->member_count && !library_is_instance(type->name, "pair"); i++)
		type->members[i].name = NULL;
}

static void read_aggregate(struct type_table *table, struct type *type, Dwarf_Die *die,
			   unsigned depth)
{
	bool is_library =
		type->name && library_owns_namespace(die_index_namespace(table->index, die));
	const char *lock = is_library ? library_lock_name(type->name, true, type->size) : NULL;

	read_members(table, type, die, depth);
	if (lock) {
		make_lock(type, lock);
	} else if (read_sequence(type, die, is_library)) {
		type->kind = TYPE_SEQUENCE;
		type->contents = HOLDS_POINTER;
	} else if (is_library) {
		hide_library_members(type);
	}
}

static const struct type *read_alias(struct type_table *table, Dwarf_Die *die, unsigned depth)
{
	const struct type *aliased = type_of(table, die, depth);
	const char *name = dwarf_diename(die);
	const char *lock = name && aliased->kind != TYPE_POINTER
				   ? library_lock_name(name, false, aliased->size)
				   : NULL;

	if (!lock || !aliased->size)
		return aliased;

	struct type *type = new_type(table);
	type->size = aliased->size;
	make_lock(type, lock);
	return type;
}

/* Another entry may stand for this one: in a type unit, or in a unit that needs more of it. */
static bool find_definition(struct type_table *table, Dwarf_Die *die, Dwarf_Die *definition)
{
	return die_reference(die, DW_AT_signature, definition) ||
	       (dwarf_hasattr(die, DW_AT_declaration) &&
		die_index_definition(table->index, die, definition));
}

static void fill_type(struct type_table *table, struct type *type, Dwarf_Die *die, unsigned depth)
{
	type->name = dwarf_diename(die);
	type->size = die_number(die, DW_AT_byte_size, 0);
	switch (dwarf_tag(die)) {
	case DW_TAG_base_type:
	case DW_TAG_enumeration_type:
		if (type->size == FUTEX_SIZE &&
		    die_number(die, DW_AT_encoding, 0) != DW_ATE_float) {
			type->kind = TYPE_WORD;
			type->contents = HOLDS_WORD;
		}
		break;
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		read_pointer(type, die);
		break;
	case DW_TAG_array_type:
		read_array(table, type, die, depth);
		break;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		read_aggregate(table, type, die, depth);
		break;
	default:
		break;
	}
}

static bool is_alias(int tag)
{
	return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
	       tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type;
}

static const struct type *read_type(struct type_table *table, Dwarf_Die *die, unsigned depth)
{
	const struct type *known = map_get(&table->by_die, (uintptr_t)die->addr);
	Dwarf_Die definition;

	if (known || depth > NESTING_LIMIT)
		return known ? known : &unknown_type;
	/* This ends a circle. */
	map_put(&table->by_die, (uintptr_t)die->addr, (void *)&unknown_type);
	if (is_alias(dwarf_tag(die))) {
		known = read_alias(table, die, depth);
	} else if (find_definition(table, die, &definition)) {
		known = read_type(table, &definition, depth + 1);
	} else {
		struct type *type = new_type(table);

		fill_type(table, type, die, depth);
		known = type;
	}
	map_put(&table->by_die, (uintptr_t)die->addr, (void *)known);
	return known;
}

const struct type *type_of_variable(struct type_table *table, Dwarf_Die *variable)
{
	return type_of(table, variable, 0);
}

const struct type *type_target(struct type_table *table, const struct type *pointer)
{
	struct type *lazy = (struct type *)pointer;

	if (!lazy->target)
		lazy->target = read_type(table, &lazy->target_die, 0);
	return lazy->target;
}
