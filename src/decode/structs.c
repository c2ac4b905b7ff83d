/* Walks described structs. */
#include "decode/arrays.h"
#include "decode/buffers.h"
#include "decode/hooks.h"
#include "decode/walk.h"

/* The kernel refuses a size-versioned struct that is larger than a page. */
#define LARGEST_VERSIONED_STRUCT 4096

struct field_walk {
	const struct scope *scope;
	enum pass pass;
	bool is_rehearsal; /* Only finds out whether anything would be shown. */
	bool has_shown;
	bool has_abbreviated;
};

static bool is_in_pass(const struct item *item, enum pass pass)
{
	if (pass == PASS_AFTER)
		return item->flags & (ITEM_ON_EXIT | ITEM_ON_BOTH);
	return pass == PASS_ONLY || !(item->flags & ITEM_ON_EXIT);
}

static bool is_present(const struct scope *scope, const struct item *item, const struct type *type)
{
	bool follows_in_memory = type_is_run(type->kind) && !type->size && type->length;

	return item->value || type->kind == TYPE_ITEMS_HOOK || follows_in_memory ||
	       item->offset < scope->size_given;
}

static void walk_fields(struct decoder *d, struct field_walk *walk, uint32_t first, uint32_t count)
{
	const struct scope *scope = walk->scope;

	for (const struct item *item = described_items + first; count; item++, count--) {
		const struct type *type = &described_types[item->type];
		bool is_switch = type->kind == TYPE_SWITCH;

		if (!is_switch && !(is_in_pass(item, walk->pass) && is_present(scope, item, type)))
			continue;
		if (!item_applies(d, scope, item))
			continue;

		if ((item->flags & ITEM_VERBOSE) && d->options->abbreviate) {
			walk->has_abbreviated = true;
		} else if (is_switch) {
			const struct signature *chosen = select_case(d, scope, type);

			if (chosen)
				walk_fields(d, walk, chosen->first, chosen->count);
		} else if (walk->is_rehearsal) {
			walk->has_shown = true;
		} else if (type->kind == TYPE_ITEMS_HOOK) {
			described_hooks[type->target].bytes(d, scope->bytes);
		} else {
			decode_item(d, scope, item);
		}
	}
}

static void emit_fields(struct decoder *d, const struct scope *own, const struct type *type,
			enum pass pass)
{
	struct field_walk walk = {.scope = own, .pass = pass};

	if (!enter_nested(d))
		return;
	walk_fields(d, &walk, type->first, type->count);
	if (walk.has_abbreviated)
		emit_mark(d->out, MARK_MORE);
	leave_nested(d);
}

static bool has_changed_fields(struct decoder *d, const struct scope *own, const struct type *type)
{
	struct field_walk walk = {.scope = own, .pass = PASS_AFTER, .is_rehearsal = true};

	walk_fields(d, &walk, type->first, type->count);
	return walk.has_shown;
}

void decode_fields(struct decoder *d, const struct type *type, struct bytes bytes)
{
	emit_fields(d, &(struct scope){bytes, 0, bytes.length}, type, PASS_ONLY);
}

void walk_struct(struct decoder *d, const struct scope *own, const struct type *type)
{
	emit_begin(d->out, GROUP_STRUCT);
	emit_fields(d, own, type, PASS_ONLY);
	emit_end(d->out);
}

/* What a newer program has put after the fields that are known here. */
static void emit_unknown_tail(struct decoder *d, const struct scope *own)
{
	size_t known = own->bytes.length;
	size_t end = min_u64(own->size_given, LARGEST_VERSIONED_STRUCT);
	struct fetched tail;

	if (end <= known)
		return;
	if (!fetch_bytes(d, own->address + known, end - known, &tail)) {
		emit_mark(d->out, MARK_UNREADABLE);
		return;
	}
	if (is_all_zero(tail.bytes))
		return;
	emit_unlabeled_key(d->out, "unknown_bytes");
	emit_begin(d->out, GROUP_PREFACE);
	emit_decoration(d->out, "bytes ");
	emit_unsigned(d->out, known);
	emit_decoration(d->out, "..");
	emit_unsigned(d->out, end - 1);
	emit_end(d->out);
	decode_limited_bytes(d, tail.bytes, STRING_HEX);
}

bool walk_struct_at(struct decoder *d, const struct scope *scope, const struct type *pointer,
		    remote_ptr address, enum pass pass)
{
	const struct type *type = &described_types[pointer->target];
	uint64_t size = pointer->length ? evaluate(d, scope, pointer->length) : type->size;
	struct fetched fetched;

	if (size < pointer->count ||
	    !fetch_bytes(d, address, min_u64(size, type->size), &fetched)) {
		if (pass != PASS_AFTER)
			emit_unread(d->out, address);
		return false;
	}

	struct scope own = {fetched.bytes, address, size};
	if (pass == PASS_AFTER) {
		if (!type->has_exit_items)
			pass = PASS_ONLY;
		else if (!has_changed_fields(d, &own, type))
			return true;
		emit_mark(d->out, MARK_CHANGED);
	}
	emit_begin(d->out, GROUP_STRUCT);
	emit_fields(d, &own, type, pass);
	if (pass != PASS_AFTER)
		emit_unknown_tail(d, &own);
	emit_end(d->out);
	return true;
}
