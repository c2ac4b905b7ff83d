#include "abi/storage.h"
#include "compile.h"
#include "evaluate.h"

#include <inttypes.h>

struct rows {
	struct buffer text;
	unsigned count;
};

/* Returns the first row's index. */
static unsigned store_rows(struct pool *pool, struct rows *rows)
{
	unsigned first = pool_add(pool, buffer_string(&rows->text), rows->count);

	buffer_release(&rows->text);
	return first;
}

static void add_case(struct rows *rows, struct map *seen, const struct term *label, uint64_t value,
		     unsigned signature)
{
	const struct place *earlier = map_get(seen, value);

	if (earlier)
		fail(label->place, "the case at %s:%u has the same value", earlier->file,
		     earlier->line);
	map_put(seen, value, (void *)&label->place);
	buffer_printf(&rows->text, "\t{.label = %#" PRIx64 ", .signature = %u},\n", value,
		      signature);
	rows->count++;
}

static unsigned compile_switch(struct compiler *compiler, const struct member *member)
{
	const struct term *selector = member->syntax->value;
	struct type type = {.kind = TYPE_SWITCH};
	unsigned storage = sibling_storage(compiler, selector);
	struct rows rows = {0};
	struct map seen = {0};

	type.when = (uint16_t)compile_expression(compiler, selector);
	for (const struct branch *branch = member->branches; branch; branch = branch->next) {
		unsigned signature = compile_signature(compiler, branch->layout);

		if (!branch->syntax->labels && type.target)
			fail(branch->syntax->place, "there is already a default");
		if (!branch->syntax->labels)
			type.target = (uint16_t)signature;
		for (const struct term *label = branch->syntax->labels; label;
		     label = label->next) {
			uint64_t value = evaluate(compiler->view, label);

			add_case(&rows, &seen, label,
				 storage ? storage_convert(storage, value) : value, signature);
		}
	}
	map_release(&seen, NULL);
	type.count = rows.count;
	type.first = store_rows(&compiler->tables->cases, &rows);
	return add_type(compiler, type);
}

static unsigned compile_member_type(struct compiler *compiler, const struct member *member,
				    enum hook_form hook_form)
{
	const struct item_syntax *item = member->syntax;

	if (item->form == FORM_VALUE)
		return compile_shape(compiler, member->shape);
	if (item->form == FORM_SWITCH)
		return compile_switch(compiler, member);

	struct hook hook = {.name = item->name,
			    .form = hook_form,

			    .place = item->place};
	if (hook_form == HOOK_ARGUMENTS)
		require_reads(compiler, hook.name, hook.place);
	return add_type(compiler, (struct type){.kind = TYPE_ITEMS_HOOK,
						.target = (uint16_t)compile_hook(compiler, hook)});
}

static void add_item(struct compiler *outer, const struct layout *scope, struct rows *rows,
		     const struct member *member, enum hook_form hook_form)
{
	struct compiler compiler = {outer->view, outer->tables, scope, false};
	const struct item_syntax *item = member->syntax;
	bool is_value = item->form == FORM_VALUE;

	if (is_value && item->name[0] == '_' && item->name[1] != '_')
		return;

	unsigned name = is_value ? pool_add_name(&compiler.tables->names, item->name) : 0;
	unsigned type = compile_member_type(&compiler, member, hook_form);
	unsigned condition = compile_expression(&compiler, item->condition);
	unsigned value = is_value ? compile_expression(&compiler, item->value) : 0;
	bool is_output = is_value && member->shape.kind == TYPE_POINTER &&
			 member->shape.syntax->direction == DIRECTION_OUT;
	bool is_late = scope->is_call && (is_output || compiler.uses_result);

	buffer_printf(&rows->text,
		      "\t{.name = %u, .type = %u, .offset = %u, .condition = %u, .value = %u, "
		      ".flags = %u},\n",
		      name, type, value ? 0 : member->offset, condition, value,
		      item->flags | (is_late ? ITEM_LATE : 0));
	rows->count++;
}

static bool is_ordered(const struct layout *layout, const struct item_syntax *item)
{
	for (const struct term *name = layout->syntax->order; name; name = name->next)
		if (item->form == FORM_VALUE && strcmp(name->name, item->name) == 0)
			return true;
	return false;
}

static struct rows compile_items(struct compiler *compiler, const struct layout *layout)
{
	enum hook_form hook_form = layout->is_call ? HOOK_ARGUMENTS : HOOK_BYTES;
	struct rows rows = {0};

	for (const struct term *name = layout->syntax->order; name; name = name->next) {
		const struct member *member = find_member(layout, name->name);

		if (!member)
			fail(name->place, "unknown name '%s'", name->name);
		add_item(compiler, layout, &rows, member, hook_form);
	}
	for (const struct member *member = layout->members; member; member = member->next)
		if (!is_ordered(layout, member->syntax))
			add_item(compiler, layout, &rows, member, hook_form);
	return rows;
}

static struct rows compile_result(struct compiler *compiler, const struct layout *layout)
{
	struct rows rows = {0};

	for (const struct item_syntax *item = layout->syntax->result; item; item = item->next) {
		struct member member = {.syntax = item};

		if (item->form == FORM_VALUE)
			member.shape = shape_of(compiler->view, item->type);
		if (!type_is_scalar(member.shape.kind))
			fail(item->place, "'%s' must be a scalar or a pointer", item->name);
		add_item(compiler, layout, &rows, &member, HOOK_NOTE);
	}
	return rows;
}

unsigned compile_signature(struct compiler *compiler, const struct layout *layout)
{
	struct tables *tables = compiler->tables;
	struct rows items = compile_items(compiler, layout);
	struct rows result = compile_result(compiler, layout);
	unsigned first = store_rows(&tables->items, &items);

	return pool_add_row(&tables->signatures,
			    ".first = %u, .count = %u, .first_result = %u, .result_count = %u",
			    first, items.count, store_rows(&tables->items, &result), result.count);
}

static bool has_exit_items(const struct layout *layout)
{
	for (const struct member *member = layout->members; member; member = member->next) {
		if (member->syntax->flags & (ITEM_ON_EXIT | ITEM_ON_BOTH))
			return true;
		for (const struct branch *branch = member->branches; branch; branch = branch->next)
			if (has_exit_items(branch->layout))
				return true;
	}
	return false;
}

unsigned compile_struct(struct compiler *compiler, struct declaration *structure)
{
	enum abi abi = compiler->view.abi;

	if (structure->compiling[abi] == IN_PROGRESS)
		fail(structure->place, "'%s' points to itself, which takes a hook",
		     structure->name);
	if (structure->compiling[abi] == NOT_STARTED) {
		const struct layout *layout = layout_of(compiler->view, structure);

		structure->compiling[abi] = IN_PROGRESS;
		struct rows items = compile_items(compiler, layout);
		struct type type = {
			.kind = TYPE_STRUCT,
			.first = store_rows(&compiler->tables->items, &items),
			.count = items.count,
			.size = (uint16_t)layout->end,
			.has_exit_items = has_exit_items(layout),
			.is_attributes = structure->is_attributes,
		};
		structure->rows[abi] = add_type(compiler, type);
		structure->compiling[abi] = DONE;
	}
	return structure->rows[abi];
}
