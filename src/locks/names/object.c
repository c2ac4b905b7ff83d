#include "locks/names/object.h"

bool object_read(struct lock_search *sought, const struct object *object, uint64_t offset,
		 uint64_t size, struct clue *clue)
{
	*clue = (struct clue){
		.at = object->at + offset, .size = (uint8_t)size, .is_in_local = object->local};
	if (object->local)
		return place_read_number(object->local, sought->memory, clue->at, size,
					 &clue->value);
	return memory_read_number(sought->memory, clue->at, size, &clue->value);
}

struct object object_member(struct lock_search *sought, const struct object *object,
			    const struct member *member)
{
	struct object inner = {member->type, object->local, object->at + member->offset,
			       object->step};

	if (member->name)
		inner.step = paths_add(&sought->paths, (struct step){object->step, STEP_MEMBER,
								     .member = member->name});
	return inner;
}

struct object object_element(struct lock_search *sought, const struct object *first, uint64_t index)
{
	return (struct object){
		first->type,
		first->local,
		first->at + index * first->type->size,
		paths_add(&sought->paths, (struct step){first->step, STEP_INDEX, .index = index}),
	};
}

bool object_enter_variant(struct lock_search *sought, struct object *object)
{
	const struct type *type = object->type;
	const struct member *held = NULL;
	struct clue tag = {0};

	if (type->tag_size && !object_read(sought, object, type->tag_offset, type->tag_size, &tag))
		return false;
	for (size_t i = 0; i < type->member_count; i++) {
		const struct member *variant = &type->members[i];

		if (variant->has_tag ? variant->tag == tag.value : !held)
			held = variant;
	}
	if (!held)
		return false;
	object->step = paths_add(&sought->paths, (struct step){object->step, .clue = tag});
	*object = object_member(sought, object, held);
	return true;
}

static bool covers(const struct type *type, remote_ptr start, remote_ptr word)
{
	return word >= start && (word - start < type->size || type->is_open_ended);
}

/* Members overlap in unions, and where an empty base or a base's padding is reused. */
static enum fit narrow_to_member(struct lock_search *sought, struct object *object)
{
	const struct type *type = object->type;
	struct object best = *object;
	enum fit best_fit = FIT_NONE;
	bool is_tied = false;

	for (size_t i = 0; i < type->member_count; i++) {
		const struct member *member = &type->members[i];

		if (!covers(member->type, object->at + member->offset, sought->word))
			continue;

		struct object inner = object_member(sought, object, member);
		enum fit fit = object_narrow(sought, &inner);

		is_tied = fit == best_fit || (is_tied && fit < best_fit);
		if (fit > best_fit) {
			best = inner;
			best_fit = fit;
		}
	}
	if (best_fit == FIT_NONE || (is_tied && type->kind == TYPE_UNION))
		return FIT_STORAGE;
	*object = best;
	return best_fit;
}

static enum fit narrow_lock(struct lock_search *sought, struct object *lock)
{
	struct object guarded = *lock;

	if (narrow_to_member(sought, &guarded) == FIT_LOCK)
		*lock = guarded;
	return FIT_LOCK;
}

static enum fit narrow_array(struct lock_search *sought, struct object *array)
{
	const struct type *element = array->type->target;

	if (!element->contents)
		return FIT_STORAGE;
	array->type = element;
	*array = object_element(sought, array, (sought->word - array->at) / element->size);
	return object_narrow(sought, array);
}

enum fit object_narrow(struct lock_search *sought, struct object *object)
{
	if (!covers(object->type, object->at, sought->word) || sought->work_left-- <= 0)
		return FIT_NONE;
	switch (object->type->kind) {
	case TYPE_LOCK:
		return narrow_lock(sought, object);
	case TYPE_WORD:
		return object->at == sought->word ? FIT_WORD : FIT_STORAGE;
	case TYPE_ARRAY:
		return narrow_array(sought, object);
	case TYPE_STRUCT:
	case TYPE_UNION:
		return narrow_to_member(sought, object);
	case TYPE_VARIANTS:
		return object_enter_variant(sought, object) ? object_narrow(sought, object)
							    : FIT_STORAGE;
	default:
		return FIT_STORAGE;
	}
}
