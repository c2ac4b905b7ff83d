/* What arguments, fields and results have in common. */
#include "decode/arrays.h"
#include "decode/walk.h"

uint64_t item_scalar(struct decoder *d, const struct scope *scope, const struct item *item)
{
	unsigned storage = described_types[item->type].storage;

	if (item->value)
		return storage_convert(storage, evaluate(d, scope, item->value));
	return storage_load(storage, scope->bytes, item->offset);
}

static bool is_zero(struct decoder *d, const struct scope *scope, const struct item *item)
{
	const struct type *type = &described_types[item->type];

	if (type_is_scalar(type->kind))
		return !item_scalar(d, scope, item);
	return is_all_zero(slice(scope->bytes, item->offset, type->size ? type->size : SIZE_MAX));
}

bool item_applies(struct decoder *d, const struct scope *scope, const struct item *item)
{
	if (item->condition && !evaluate(d, scope, item->condition))
		return false;
	return !(item->flags & ITEM_NONZERO) || !is_zero(d, scope, item);
}

void emit_item_key(struct decoder *d, const struct item *item)
{
	if (item->flags & ITEM_UNLABELED)
		emit_unlabeled_key(d->out, described_name(item->name));
	else
		emit_key(d->out, described_name(item->name));
}

void decode_item(struct decoder *d, const struct scope *scope, const struct item *item)
{
	const struct type *type = &described_types[item->type];
	bool is_one_span = item->flags & (ITEM_ONE_SPAN | (d->exiting ? ITEM_ONE_SPAN_IF_LATE : 0));

	emit_item_key(d, item);
	if (is_one_span)
		emit_span(d->out, SPAN_PLAIN);
	if (type_is_scalar(type->kind))
		walk_scalar(d, scope, type, item_scalar(d, scope, item));
	else
		walk_in_place(d, scope, type, item->offset);
	if (is_one_span)
		emit_span(d->out, SPAN_END);
}

const struct signature *select_case(struct decoder *d, const struct scope *scope,
				    const struct type *type)
{
	const struct switch_case *cases = described_cases + type->first;
	uint64_t value = evaluate(d, scope, type->when);

	for (uint32_t i = 0; i < type->count; i++)
		if (cases[i].label == value)
			return &described_signatures[cases[i].signature];
	return type->target ? &described_signatures[type->target] : NULL;
}
