#include "locks/names/reach.h"

#include "base/hash.h"
#include "base/memory.h"
#include "locks/names/heap_block.h"

/* So that one table does not use up all the work. */
#define ELEMENT_LIMIT 4096
#define BLOCK_REACH (UINT64_C(64) << 20)
#define LOWEST_POINTER 4096
/* Following a pointer may take a system call. */
#define OBJECT_WORK 8

static void scan(struct reach *reach, const struct root *root, struct object object);

void reach_release(struct reach *reach)
{
	free(reach->queue);
	map_release(&reach->seen, NULL);
}

void reach_add(struct reach *reach, const struct root *root, struct object object)
{
	if (!(object.type->contents & HOLDS_POINTER))
		return;
	if (!object.local) {
		uint64_t key = hash_mix(hash_mix(0, object.at), (uintptr_t)object.type);

		if (map_get(&reach->seen, key))
			return;
		map_put(&reach->seen, key, reach);
	}
	reach->queue =
		array_grow(reach->queue, reach->count, &reach->capacity, sizeof *reach->queue);
	reach->queue[reach->count++] = (struct reached){*root, object};
}

static void consider(struct reach *reach, const struct root *root, struct object target,
		     bool is_by_size)
{
	struct candidate found = {*root, target, .is_by_size = is_by_size};

	found.fit = object_narrow(reach->sought, &found.lock);
	if (found.fit < (is_by_size ? FIT_LOCK : FIT_WORD) ||
	    reach->candidate_count == CANDIDATE_LIMIT)
		return;
	found.member = paths_last_member(&reach->sought->paths, found.lock.step, target.step);
	reach->candidates[reach->candidate_count++] = found;
}

static uint32_t add_clue(struct lock_search *sought, uint32_t before, enum step_kind kind,
			 struct clue clue)
{
	return paths_add(&sought->paths, (struct step){before, kind, .clue = clue});
}

/* A pointer to a struct may be to the first of many, but also to the head of a larger one. */
static bool is_array_block(const struct heap_block *block, const struct type *element)
{
	return block->size / element->size > 1 && block->size % element->size < block->slack &&
	       element->size >= UINT64_C(4) * sizeof(uint32_t);
}

/* Costs no system call, as a look at the block does. */
static bool has_lock_in_reach(struct lock_search *sought, struct object first)
{
	uint64_t offset = sought->word - first.at;

	if (offset >= BLOCK_REACH)
		return false;
	if (!first.type->is_open_ended)
		first.at += offset - offset % first.type->size;
	return object_narrow(sought, &first) == FIT_LOCK;
}

/* FIRST's last step follows the pointer without a sign. */
static bool consider_block(struct reach *reach, const struct root *root, struct object first,
			   enum step_kind kind)
{
	struct lock_search *sought = reach->sought;
	const struct type *type = first.type;
	uint64_t offset = sought->word - first.at;
	struct heap_block block;

	if (!has_lock_in_reach(sought, first) ||
	    !heap_block_at(sought->memory, sought->word_size, first.at, &block) ||
	    offset >= block.size)
		return false;
	if (type->is_open_ended) {
		first.step = add_clue(sought, first.step, kind, block.header);
		consider(reach, root, first, false);
		return true;
	}
	if (!is_array_block(&block, type) || offset / type->size >= block.size / type->size)
		return false;
	first.step = add_clue(sought, first.step, STEP_SILENT, block.header);
	consider(reach, root, object_element(sought, &first, offset / type->size), true);
	return true;
}

static bool may_index(const struct root *root, const struct object *pointer,
		      const struct type *target)
{
	bool is_this = pointer->local && strcmp(root->local->name, "this") == 0;

	return !pointer->type->is_reference && !is_this && (target->contents & HOLDS_LOCK);
}

/* A pointer to a pointer may also be to a struct's first member; other members then show. */
static uint64_t count_pointers(struct lock_search *sought, const struct object *first,
			       const struct heap_block *block)
{
	uint64_t size = first->type->size, count = min_u64(block->size / size, ELEMENT_LIMIT),
		 value;

	/* The last may be malloc's padding. */
	for (uint64_t i = 0; i + 1 < count; i++) {
		if (sought->work_left-- <= 0 ||
		    !memory_read_number(sought->memory, first->at + i * size, size, &value) ||
		    value % sizeof(uint32_t) || (value && value < LOWEST_POINTER))
			return 0;
	}
	return count;
}

/* For a block of pointers to what has locks, as in accounts[3]->lock. */
static bool add_table(struct reach *reach, const struct root *root, struct object first)
{
	struct lock_search *sought = reach->sought;
	struct heap_block block;

	if (first.type->kind != TYPE_POINTER ||
	    !(type_target(&root->info->types, first.type)->contents & HOLDS_LOCK) ||
	    !heap_block_at(sought->memory, sought->word_size, first.at, &block))
		return false;

	uint64_t count = count_pointers(sought, &first, &block);
	first.step = add_clue(sought, first.step, STEP_SILENT, block.header);
	for (uint64_t i = 0; i < count; i++)
		reach_add(reach, root, object_element(sought, &first, i));
	return count;
}

static void scan_pointer(struct reach *reach, const struct root *root, const struct object *pointer)
{
	struct lock_search *sought = reach->sought;
	enum step_kind kind = pointer->type->is_reference ? STEP_SILENT : STEP_DEREFERENCE;
	struct clue clue;

	if (!object_read(sought, pointer, 0, pointer->type->size, &clue) ||
	    clue.value < LOWEST_POINTER)
		return;

	const struct type *type = type_target(&root->info->types, pointer->type);
	if (!type->contents || !type->size)
		return;

	struct object target = {type, NULL, clue.value,
				add_clue(sought, pointer->step, STEP_SILENT, clue)};
	if (!pointer->type->is_reference && add_table(reach, root, target))
		return;

	bool is_in_block =
		may_index(root, pointer, type) && consider_block(reach, root, target, kind);

	target.step = add_clue(sought, target.step, kind, (struct clue){0});
	if (!is_in_block && sought->word - target.at < type->size)
		consider(reach, root, target, false);
	reach_add(reach, root, target);
}

static void scan_sequence(struct reach *reach, const struct root *root,
			  const struct object *sequence)
{
	struct lock_search *sought = reach->sought;
	const struct type *type = sequence->type, *element = type_target(&root->info->types, type);
	struct clue start, bound;

	if (!element->contents || !element->size ||
	    !object_read(sought, sequence, type->pointer_offset, sought->word_size, &start) ||
	    !object_read(sought, sequence, type->bound_offset, sought->word_size, &bound) ||
	    (type->has_end &&
	     (bound.value < start.value || (bound.value - start.value) % element->size)))
		return;

	uint64_t count = type->has_end ? (bound.value - start.value) / element->size : bound.value;
	uint64_t index = (sought->word - start.value) / element->size;
	uint32_t step = add_clue(sought, add_clue(sought, sequence->step, STEP_SILENT, start),
				 STEP_SILENT, bound);
	struct object first = {element, NULL, start.value, step};

	if (sought->word >= start.value && index < count && count <= UINT32_MAX)
		consider(reach, root, object_element(sought, &first, index), false);
	for (uint64_t i = 0; (element->contents & HOLDS_POINTER) &&
			     i < min_u64(count, ELEMENT_LIMIT) && sought->work_left-- > 0;
	     i++)
		reach_add(reach, root, object_element(sought, &first, i));
}

static void scan_array(struct reach *reach, const struct root *root, const struct object *array)
{
	struct object first = {array->type->target, array->local, array->at, array->step};
	uint64_t count = min_u64(array->type->size / first.type->size, ELEMENT_LIMIT);

	for (uint64_t i = 0; i < count && reach->sought->work_left > 0; i++)
		scan(reach, root, object_element(reach->sought, &first, i));
}

/* Not into a union: nothing says which of its pointers is meant. */
static void scan(struct reach *reach, const struct root *root, struct object object)
{
	const struct type *type = object.type;

	if (!(type->contents & HOLDS_POINTER) || reach->sought->work_left-- <= 0 ||
	    !lock_search_has_time(reach->sought))
		return;
	if (type->kind == TYPE_POINTER) {
		scan_pointer(reach, root, &object);
	} else if (type->kind == TYPE_SEQUENCE) {
		scan_sequence(reach, root, &object);
	} else if (type->kind == TYPE_ARRAY) {
		scan_array(reach, root, &object);
	} else if (type->kind == TYPE_VARIANTS) {
		if (object_enter_variant(reach->sought, &object))
			scan(reach, root, object);
	} else if (type->kind != TYPE_UNION) {
		for (size_t i = 0; i < type->member_count && reach->sought->work_left > 0; i++) {
			if (type->members[i].type->contents & HOLDS_POINTER)
				scan(reach, root,
				     object_member(reach->sought, &object, &type->members[i]));
		}
	}
}

bool reach_further(struct reach *reach)
{
	size_t end = reach->count;

	reach->candidate_count = 0;
	if (reach->done == end || reach->sought->work_left <= 0 ||
	    !lock_search_has_time(reach->sought))
		return false;
	while (reach->done < end && reach->sought->work_left > 0 &&
	       lock_search_has_time(reach->sought)) {
		struct reached next = reach->queue[reach->done++];

		reach->sought->work_left -= OBJECT_WORK;
		scan(reach, &next.root, next.object);
	}
	return true;
}
