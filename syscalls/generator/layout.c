#include "layout.h"

#include "evaluate.h"

#include <string.h>

static void place_items(struct view view, struct layout *layout, unsigned start, unsigned depth);

static unsigned round_up(unsigned offset, unsigned alignment)
{
	return (offset + alignment - 1) / alignment * alignment;
}

const struct member *find_member(const struct layout *layout, const char *name)
{
	for (; layout; layout = layout->parent)
		for (const struct member *member = layout->members; member; member = member->next)
			if (member->syntax->form == FORM_VALUE &&
			    strcmp(member->syntax->name, name) == 0)
				return member;
	return NULL;
}

/* Appends a branch for each of CASES at LINK, and returns the list's new end. */
static struct branch **gather_branches(struct view view, const struct case_syntax *cases,
				       struct branch **link, unsigned depth)
{
	for (; cases; cases = cases->next) {
		if (!cases->use) {
			*link = NEW(struct branch);
			(*link)->syntax = cases;
			link = &(*link)->next;
			continue;
		}

		const struct declaration *named = find_cases(view, cases->use);
		if (!named)
			fail(cases->place, "unknown cases '%s'", cases->use);
		if (depth > SWITCH_DEPTH_LIMIT)
			fail(cases->place, "'%s' contains itself", cases->use);
		for (; named; named = named->next_namesake)
			if (is_in_effect(view, named))
				link = gather_branches(view, named->cases, link, depth + 1);
	}
	return link;
}

/* Starts every case at START, and returns the size and alignment of their union. */
static struct shape place_branches(struct view view, const struct layout *parent,
				   struct member *member, unsigned start, unsigned depth)
{
	struct shape shape = {.kind = TYPE_SWITCH, .alignment = 1};

	if (depth == SWITCH_DEPTH_LIMIT)
		fail(member->syntax->place, "switches are nested too deeply");
	for (struct branch *branch = member->branches; branch; branch = branch->next) {
		struct layout *layout = NEW(struct layout);

		*layout = (struct layout){
			.parent = parent,
			.syntax = &branch->syntax->block,
			.is_call = parent->is_call,
			.is_packed = parent->is_packed,
		};
		place_items(view, layout, start, depth + 1);
		branch->layout = layout;
		shape.size = (unsigned)max_u64(shape.size, layout->end - start);
		shape.alignment = (unsigned)max_u64(shape.alignment, layout->alignment);
	}
	shape.size = round_up(shape.size, shape.alignment);
	return shape;
}

/* What a value takes up where it lies: in a call, whole registers. */
static struct shape room_for(struct view view, const struct layout *layout,
			     const struct member *member)
{
	const struct item_syntax *item = member->syntax;
	struct shape room = member->shape;

	if (room.kind == TYPE_ADDRESS_HOOK)
		fail(item->place, "'%s' needs a storage, a length or a direction", item->name);
	if ((layout->is_call || item->value) && !type_is_scalar(room.kind))
		fail(item->place, "'%s' must be a scalar or a pointer", item->name);
	if (item->value)
		return (struct shape){.alignment = 1};
	if (layout->is_call) {
		room.alignment = abi_word_size(view.abi);
		room.size = round_up(room.size, room.alignment);
	} else if (layout->is_packed) {
		room.alignment = 1;
	}
	return room;
}

/* Returns where the next item goes. */
static unsigned place_member(struct view view, struct layout *layout, struct member *member,
			     unsigned position, unsigned depth)
{
	const struct item_syntax *item = member->syntax;
	unsigned unit = layout->is_call ? abi_word_size(view.abi) : 1;
	struct shape room = {.alignment = 1};

	if (item->at)
		position = unit * (unsigned)min_u64(evaluate(view, item->at), TYPE_SIZE_LIMIT + 1);
	if (item->form == FORM_VALUE) {
		member->shape = shape_of(view, item->type);
		room = room_for(view, layout, member);
	} else if (item->form == FORM_SWITCH) {
		gather_branches(view, item->cases, &member->branches, 0);
		room = place_branches(view, layout, member, position, depth);
	}

	member->offset = item->at ? position : round_up(position, room.alignment);
	if (item->form == FORM_SWITCH && member->offset != position)
		room = place_branches(view, layout, member, member->offset, depth);
	layout->alignment = (unsigned)max_u64(layout->alignment, room.alignment);

	position = member->offset + room.size;
	if (layout->is_call && position > SYSCALL_MAX_ARGS * unit)
		fail(item->place, "a call has only %d registers", SYSCALL_MAX_ARGS);
	if (position > TYPE_SIZE_LIMIT)
		fail(item->place, "a type cannot be larger than %d bytes", TYPE_SIZE_LIMIT);
	return position;
}

static void check_name(const struct layout *layout, const struct item_syntax *item)
{
	struct layout alone = {.members = layout->members};

	if (item->form == FORM_VALUE && strcmp(item->name, "_") != 0 &&
	    find_member(&alone, item->name))
		fail(item->place, "there is already an item named '%s'", item->name);
}

static void place_items(struct view view, struct layout *layout, unsigned start, unsigned depth)
{
	struct member **link = &layout->members;
	unsigned position = start;

	if (layout->syntax->result && !layout->is_call)
		fail(layout->syntax->result->place, "only a call has a result");
	layout->end = start;
	layout->alignment = 1;
	for (const struct item_syntax *item = layout->syntax->items; item; item = item->next) {
		if (!abi_set_has(item->only, view.abi))
			continue;
		check_name(layout, item);
		*link = NEW(struct member);
		(*link)->syntax = item;
		position = place_member(view, layout, *link, position, depth);
		layout->end = (unsigned)max_u64(layout->end, position);
		link = &(*link)->next;
	}
}

const struct layout *layout_of(struct view view, struct declaration *declaration)
{
	enum progress *progress = &declaration->measuring[view.abi];

	if (*progress == IN_PROGRESS)
		fail(declaration->place, "'%s' contains itself", declaration->name);
	if (*progress == NOT_STARTED) {
		struct layout *layout = NEW(struct layout);

		*progress = IN_PROGRESS;
		layout->syntax = &declaration->block;
		layout->is_call = declaration->kind != DECLARE_STRUCT;
		layout->is_packed = declaration->packed;
		place_items(view, layout, 0, 0);
		layout->end = round_up(layout->end, layout->alignment);
		declaration->layouts[view.abi] = layout;
		*progress = DONE;
	}
	return declaration->layouts[view.abi];
}
