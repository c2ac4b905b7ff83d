/* Plans for described types. Where the decoder's choice is not known, a plan takes both ways. */
#include <stdlib.h>
#include <string.h>

#include "abi/storage.h"
#include "base/memory.h"
#include "bpf/plans/planner.h"

/* As in decode/. */
#define PATH_ROOM 4096
#define LARGEST_VERSIONED_STRUCT 4096
#define ELEMENT_LIMIT (1U << 18)

static void plan_in_place(struct planner *p, const struct place *place, const struct type *type,
			  struct operand address);
static enum timing plan_items(struct planner *p, const struct place *place, uint32_t first,
			      uint32_t count, enum timing timing);

/* After its own arguments, a hook's plan gets the call's, as far as there are slots. */
static void plan_hook_of(struct planner *p, const struct place *place, const struct type *type,
			 struct operand value)
{
	struct operand slots[SYSCALL_MAX_ARGS] = {value};
	unsigned count = 1;

	for (; count <= HOOK_ARGUMENT_LIMIT && type->arguments[count - 1]; count++)
		slots[count] = plan_expression(p, place, type->arguments[count - 1]);
	for (; count < SYSCALL_MAX_ARGS; count++)
		slots[count] = count < 2 ? constant(0) : in_register(count - 2);
	plan_hook(p, type->target, slots, AT_ONCE);
}

/* Runs */

static struct operand capture_elements(struct planner *p, struct operand address,
				       struct operand count, size_t size)
{
	struct assembler *code = p->code;
	struct operand end = variable_new(code, address);
	SECTION(section, code);
	struct operand most = compute(code, OP_MIN, count, constant(ELEMENT_LIMIT + 1));
	struct operand readable = capture(code, STEP_BYTES, address,
					  compute(code, OP_MULTIPLY, most, constant(size)));

	assign(code, end, compute(code, OP_ADD, address, readable));
	return end;
}

struct operand plan_array(struct planner *p, struct operand address, struct operand count,
			  size_t element_size)
{
	struct assembler *code = p->code;

	if (!p->options.abbreviate)
		return capture_elements(p, address, count, element_size);

	/* Only the count's lower half decides. */
	struct operand is_cut = compute(code, OP_GREATER_OR_EQUAL,
					convert(code, sizeof(uint32_t), count), text_limit(p));

	return capture_elements(p, address, choose(code, is_cut, text_limit(p), count),
				element_size);
}

static void plan_elements(struct planner *p, const struct place *place, const struct type *element,
			  struct operand address, struct operand end)
{
	SECTION(whole, p->code);
	struct operand next = variable_new(p->code, address);
	SECTION(loop, p->code);

	require_room(&loop, next, end, element->size);
	plan_in_place(p, place, element, next);
	assign(p->code, next, plus(next, element->size));
	repeat(&loop);
}

static struct operand run_length(struct planner *p, const struct place *place,
				 const struct type *run)
{
	struct operand fixed = constant(run->count ? run->count : UINT64_MAX);

	return run->length ? compute(p->code, OP_MIN, plan_expression(p, place, run->length), fixed)
			   : fixed;
}

static void plan_remote_array(struct planner *p, const struct place *place, const struct type *type,
			      struct operand address, struct operand count)
{
	const struct type *element = &described_types[type->target];
	SECTION(section, p->code);

	if (element->size == 1 && type->is_uncut) {
		capture(p->code, STEP_BYTES, address, count);
		return;
	}
	plan_elements(p, place, element, address,
		      type->is_uncut ? capture_elements(p, address, count, element->size)
				     : plan_array(p, address, count, element->size));
}

static void plan_remote_run(struct planner *p, const struct place *place, const struct type *type,
			    struct operand address)
{
	struct assembler *code = p->code;
	struct operand length = run_length(p, place, type);
	bool is_string = type->kind == TYPE_CHARS || type->kind == TYPE_PATH_CHARS;
	struct operand limit = type->kind == TYPE_PATH_CHARS   ? constant(PATH_ROOM)
			       : type->kind == TYPE_BYTES_HOOK ? constant(TYPE_SIZE_LIMIT)
							       : text_limit(p);

	if (type->kind == TYPE_ARRAY) {
		plan_remote_array(p, place, type, address, length);
		return;
	}
	capture(code, is_string ? STEP_STRING : STEP_BYTES, address,
		compute(code, OP_MIN, length, limit));
	if (type->kind == TYPE_BYTES_HOOK)
		plan_hook_of(p, place, type, address);
}

/* Structs and pointers */

static void plan_in_place(struct planner *p, const struct place *place, const struct type *type,
			  struct operand address)
{
	SECTION(section, p->code);

	if (type_is_scalar(type->kind))
		plan_scalar(p, place, type, load(p->code, type->storage, address));
	else if (type->kind == TYPE_STRUCT)
		plan_items(p, &(struct place){NULL, address, constant(type->size)}, type->first,
			   type->count, AT_ONCE);
	else if (!type->size && type->length)
		plan_remote_run(p, place, type, address);
	else if (type->kind == TYPE_BYTES_HOOK)
		plan_hook_of(p, place, type, address);
	else if (type->kind == TYPE_ARRAY)
		plan_elements(p, place, &described_types[type->target], address,
			      plus(address, type->size));
}

/* An address of 0 captures nothing by itself, but an offset from it would. */
static void plan_fields(struct planner *p, const struct type *type, struct operand address,
			struct operand size)
{
	SECTION(section, p->code);

	if (require_nonzero(&section, address))
		plan_items(p, &(struct place){NULL, address, size}, type->first, type->count,
			   AT_ONCE);
}

static void capture_in_section(struct planner *p, struct operand address, struct operand size)
{
	SECTION(section, p->code);

	capture(p->code, STEP_BYTES, address, size);
}

void plan_struct_at(struct planner *p, const struct type *type, struct operand address)
{
	capture_in_section(p, address, constant(type->size));
	plan_fields(p, type, address, constant(type->size));
}

static void plan_pointee(struct planner *p, const struct place *place, const struct type *pointer,
			 struct operand address)
{
	const struct type *type = &described_types[pointer->target];

	if (type->kind == TYPE_STRUCT && pointer->length) {
		struct operand size =
			compute(p->code, OP_MIN, plan_expression(p, place, pointer->length),
				constant(max_u64(type->size, LARGEST_VERSIONED_STRUCT)));

		capture_in_section(p, address, size);
		plan_fields(p, type, address, size);
	} else if (type->kind == TYPE_STRUCT) {
		plan_struct_at(p, type, address);
	} else if (type_is_scalar(type->kind)) {
		capture_in_section(p, address, constant(storage_size(type->storage)));
		plan_in_place(p, place, type, address);
	} else if (type->kind == TYPE_ADDRESS_HOOK) {
		SECTION(section, p->code);

		if (require_nonzero(&section, address))
			plan_hook_of(p, place, type, address);
	} else {
		plan_remote_run(p, place, type, address);
	}
}

static bool require_written(struct planner *p, const struct place *place,
			    const struct type *pointer, struct section *section)
{
	if (!p->exiting)
		return false;
	return pointer->when ? require_nonzero(section, plan_expression(p, place, pointer->when))
			     : require_equal(section, in_register(REGISTER_ERROR), constant(0));
}

void plan_scalar(struct planner *p, const struct place *place, const struct type *type,
		 struct operand value)
{
	SECTION(section, p->code);

	if ((type->kind == TYPE_FD || type->kind == TYPE_DIRFD) && wants_descriptors(p))
		capture(p->code, STEP_DESCRIPTOR, value,
			constant(type->kind == TYPE_DIRFD && p->options.fd_details));
	else if (type->kind == TYPE_VALUE_HOOK)
		plan_hook_of(p, place, type, value);
	else if (type->kind == TYPE_POINTER &&
		 (type->direction != DIRECTION_OUT || require_written(p, place, type, &section)))
		plan_pointee(p, place, type, value);
}

/* Items */

static int compare_labels(const void *left, const void *right)
{
	const struct switch_case *a = left;
	const struct switch_case *b = right;

	return (a->label > b->label) - (a->label < b->label);
}

struct switch_plan {
	const struct place *place;
	struct operand value;
	enum timing before, after;
	struct section *whole;
};

static void plan_case(struct planner *p, struct switch_plan *plan, uint16_t signature)
{
	enum timing after = signature
				    ? plan_signature(p, plan->place,
						     &described_signatures[signature], plan->before)
				    : plan->before;

	if (after != plan->before)
		plan->after = ON_EITHER;
}

static bool captures_anything(struct planner *p, struct switch_plan *plan, uint16_t signature)
{
	struct assembler before = *p->code;

	plan_case(p, plan, signature);

	bool captures = p->code->capture_count != before.capture_count;

	*p->code = before;
	return captures;
}

/* A search by halves, since ioctl has hundreds. It goes on after them if none matches. */
static void plan_cases(struct planner *p, struct switch_plan *plan, const struct switch_case *cases,
		       size_t count)
{
	struct section all = section_begin(p->code);
	struct section lower = section_begin(p->code);

	if (count == 1 && require_equal(&lower, plan->value, constant(cases->label))) {
		plan_case(p, plan, cases->signature);
		leave(plan->whole);
		p->code->capture_count++; /* The jump past the default is needed in any case. */
	} else if (count > 1 &&
		   require_less(&lower, plan->value, constant(cases[count / 2].label))) {
		plan_cases(p, plan, cases, count / 2);
		leave(&all);
		p->code->capture_count++;
	}
	section_end(&lower);
	if (count > 1)
		plan_cases(p, plan, cases + count / 2, count - count / 2);
	section_end(&all);
}

static enum timing plan_switch(struct planner *p, const struct place *place,
			       const struct type *type, enum timing timing)
{
	SECTION(whole, p->code);
	struct switch_plan plan = {place, plan_expression(p, place, type->when), timing, timing,
				   &whole};
	AUTO_FREE struct switch_case *cases = xcalloc(type->count + 1, sizeof *cases);
	bool has_default = captures_anything(p, &plan, type->target);
	size_t count = 0;

	for (const struct switch_case *each = described_cases + type->first;
	     each < described_cases + type->first + type->count; each++) {
		if (captures_anything(p, &plan, each->signature) || has_default)
			cases[count++] = *each;
	}
	qsort(cases, count, sizeof *cases, compare_labels);
	if (count)
		plan_cases(p, &plan, cases, count);
	plan_case(p, &plan, type->target);
	return plan.after;
}

static bool is_due(const struct planner *p, enum timing timing)
{
	return timing != (p->exiting ? ON_ENTRY : ON_EXIT);
}

/* A relative name means nothing without the working directory. */
static void plan_directory_of(struct planner *p, struct operand name)
{
	SECTION(section, p->code);

	require_nonzero(&section, plus(load(p->code, 1, name), -(uint64_t)'/'));
	capture(p->code, STEP_DESCRIPTOR, constant((uint64_t)WORKING_DIRECTORY), constant(true));
}

/* Whenever it is decoded, an operand and an inout scalar are also read on entry. */
static void plan_argument(struct planner *p, const struct place *place, const struct item *item,
			  enum timing timing, struct section *section)
{
	const struct type *type = &described_types[item->type];
	const struct type *target = &described_types[type->kind == TYPE_POINTER ? type->target : 0];
	bool is_inout = type->kind == TYPE_POINTER && type->direction == DIRECTION_INOUT;
	bool is_kept = is_inout && type_is_scalar(target->kind) && !p->exiting;
	bool is_name = target->kind == TYPE_PATH_CHARS && type->direction == DIRECTION_IN;
	bool is_operand = p->wants_operands && !p->exiting && place->slots &&
			  (is_name || type->kind == TYPE_FD || type->kind == TYPE_DIRFD);

	if (!is_due(p, timing) && !is_kept && !is_operand &&
	    !(is_inout && require_written(p, place, type, section)))
		return;

	struct operand value = plan_item_value(p, place, item);

	if (item->flags & ITEM_ALWAYS)
		capture(p->code, STEP_DESCRIPTOR, value, constant(false));
	else
		plan_scalar(p, place, type, value);
	if (is_kept && timing == ON_EXIT)
		assign(p->code, in_register(REGISTER_KEPT), load(p->code, target->storage, value));
	if (is_operand && is_name)
		plan_directory_of(p, value);
}

static enum timing plan_item(struct planner *p, const struct place *place, const struct item *item,
			     enum timing timing)
{
	const struct type *type = &described_types[item->type];
	bool may_wait = type->kind == TYPE_ITEMS_HOOK ||
			(type->kind == TYPE_POINTER && type->direction == DIRECTION_INOUT);
	struct operand slots[SYSCALL_MAX_ARGS] = {place->address};
	SECTION(section, p->code);

	if (item->flags & ITEM_LATE && timing != AT_ONCE)
		timing = ON_EXIT;
	if ((item->flags & ITEM_VERBOSE && p->options.abbreviate) ||
	    (item->flags & ITEM_DESCRIPTORS_ONLY && !p->options.fd_details) ||
	    (item->condition && (p->exiting || timing != ON_EXIT) &&
	     !require_nonzero(&section, plan_expression(p, place, item->condition))))
		return timing;
	if (type->kind == TYPE_SWITCH)
		return plan_switch(p, place, type, timing);
	if (type->kind == TYPE_ITEMS_HOOK)
		plan_hook(p, type->target, place->slots ? place->slots : slots, timing);
	else if (type_is_scalar(type->kind))
		plan_argument(p, place, item, timing, &section);
	else
		plan_in_place(p, place, type, plus(place->address, item->offset));
	return may_wait && timing == ON_ENTRY ? ON_EITHER : timing;
}

static enum timing plan_items(struct planner *p, const struct place *place, uint32_t first,
			      uint32_t count, enum timing timing)
{
	for (uint32_t i = 0; i < count; i++)
		timing = plan_item(p, place, &described_items[first + i], timing);
	return timing;
}

enum timing plan_signature(struct planner *p, const struct place *place,
			   const struct signature *signature, enum timing timing)
{
	timing = plan_items(p, place, signature->first, signature->count, timing);
	if (p->exiting) {
		SECTION(section, p->code);

		require_equal(&section, in_register(REGISTER_ERROR), constant(0));
		plan_items(p, place, signature->first_result, signature->result_count, AT_ONCE);
	}
	return timing;
}
