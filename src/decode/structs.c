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

static bool has_timing(const struct item *item)
{
	return item->flags & (ITEM_ON_EXIT | ITEM_ON_BOTH);
}

static bool is_in_pass(const struct item *item, enum pass pass)
{
	if (pass == PASS_AFTER)
		return has_timing(item);
	return pass == PASS_ONLY || !(item->flags & ITEM_ON_EXIT);
}

static bool is_present(const struct scope *scope, const struct item *item, const struct type *type)
{
	bool follows_in_memory = type_is_run(type->kind) && !type->size && type->length;

	return item->value || type->kind == TYPE_ITEMS_HOOK || follows_in_memory ||
	       item->offset < scope->size_given;
}

static void walk_fields(struct decoder *d, struct field_walk *walk, uint32_t first, uint32_t count);

/* If the switch itself says when it is shown, that holds for all its items. */
static void walk_switch(struct decoder *d, struct field_walk *walk, const struct item *item)
{
	const struct signature *chosen = select_case(d, walk->scope, &described_types[item->type]);
	enum pass pass = walk->pass;

	if (has_timing(item))
		walk->pass = PASS_ONLY;
	if (chosen)
		walk_fields(d, walk, chosen->first, chosen->count);
	walk->pass = pass;
}

static void follow_change(struct decoder *d, const struct field_walk *walk, const struct item *item)
{
	uint64_t value = item_scalar(d, walk->scope, item);

	if (walk->pass == PASS_BEFORE) {
		d->walk.kept = value;
	} else if (walk->pass == PASS_AFTER && item->flags & ITEM_CHANGES &&
		   value != d->walk.kept) {
		emit_mark(d->out, MARK_CHANGED);
		walk_scalar(d, walk->scope, &described_types[item->type], value);
	}
}

static void walk_fields(struct decoder *d, struct field_walk *walk, uint32_t first, uint32_t count)
{
	const struct scope *scope = walk->scope;

	for (const struct item *item = described_items + first; count; item++, count--) {
		const struct type *type = &described_types[item->type];
		bool is_switch = type->kind == TYPE_SWITCH;

		if (item->flags & ITEM_KEPT)
			follow_change(d, walk, item);
		if (is_switch ? has_timing(item) && !is_in_pass(item, walk->pass)
			      : !is_in_pass(item, walk->pass) || !is_present(scope, item, type))
			continue;
		if (!item_applies(d, scope, item))
			continue;

		if ((item->flags & ITEM_VERBOSE) && d->options->abbreviate)
			walk->has_abbreviated = true;
		else if (is_switch)
			walk_switch(d, walk, item);
		else if (walk->is_rehearsal)
			walk->has_shown = true;
		else if (type->kind == TYPE_ITEMS_HOOK)
			described_hooks[type->target].bytes(d, scope->bytes);
		else
			decode_item(d, scope, item);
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

void decode_due_fields(struct decoder *d, const struct type *type, struct bytes bytes)
{
	emit_fields(d, &(struct scope){bytes, 0, bytes.length}, type,
		    d->exiting ? PASS_AFTER : PASS_BEFORE);
}

void walk_struct(struct decoder *d, const struct scope *own, const struct type *type)
{
	emit_begin(d->out, GROUP_STRUCT);
	emit_fields(d, own, type, PASS_ONLY);
	emit_end(d->out);
}

/* What a newer program has put after the fields that are known here. */
struct tail {
	size_t start, end;
	bool is_shown;
	struct fetched fetched;
};

static void fetch_tail(struct decoder *d, const struct scope *own, struct tail *tail)
{
	tail->start = own->bytes.length;
	tail->end = min_u64(own->size_given, LARGEST_VERSIONED_STRUCT);
	tail->is_shown =
		tail->end > tail->start && (!fetch_bytes(d, own->address + tail->start,
							 tail->end - tail->start, &tail->fetched) ||
					    !is_all_zero(tail->fetched.bytes));
}

static void emit_tail(struct decoder *d, const struct tail *tail)
{
	if (!tail->is_shown)
		return;
	if (!tail->fetched.bytes.length) {
		emit_mark(d->out, MARK_UNREADABLE);
		return;
	}
	emit_unlabeled_key(d->out, "unknown_bytes");
	emit_begin(d->out, GROUP_PREFACE);
	emit_decoration(d->out, "bytes ");
	emit_unsigned(d->out, tail->start);
	emit_decoration(d->out, "..");
	emit_unsigned(d->out, tail->end - 1);
	emit_end(d->out);
	decode_limited_bytes(d, tail->fetched.bytes, STRING_HEX);
}

/* False if it cannot be read. */
static bool walk_sized_struct(struct decoder *d, const struct type *type, remote_ptr address,
			      uint64_t size, enum pass pass, bool is_joined)
{
	struct fetched fetched;
	struct tail tail;

	if (!fetch_bytes(d, address, min_u64(size, type->size), &fetched))
		return false;

	struct scope own = {fetched.bytes, address, size};
	if (is_joined && pass != PASS_ONLY) {
		if (pass == PASS_BEFORE)
			emit_begin(d->out, GROUP_STRUCT);
		emit_fields(d, &own, type, pass);
		return true;
	}

	fetch_tail(d, &own, &tail);
	if (pass == PASS_AFTER) {
		if (!type->has_exit_items)
			pass = PASS_ONLY;
		else if (!tail.is_shown && !has_changed_fields(d, &own, type))
			return true;
		emit_mark(d->out, MARK_CHANGED);
	}
	emit_begin(d->out, GROUP_STRUCT);
	emit_fields(d, &own, type, pass);
	emit_tail(d, &tail);
	emit_end(d->out);
	return true;
}

/* Whether its line must wait for the exit. */
static bool may_change(struct decoder *d, const struct type *type, remote_ptr address,
		       uint64_t size)
{
	struct fetched fetched;

	return !type->has_exit_items || size > type->size ||
	       !fetch_bytes(d, address, size, &fetched) ||
	       has_changed_fields(d, &(struct scope){fetched.bytes, address, size}, type);
}

bool walk_struct_at(struct decoder *d, const struct scope *scope, const struct type *pointer,
		    remote_ptr address, enum pass pass)
{
	const struct type *type = &described_types[pointer->target];
	uint64_t size = pointer->length ? evaluate(d, scope, pointer->length) : type->size;
	bool stays_open = pointer->is_joined || (pointer->is_unclosed && pass == PASS_BEFORE &&
						 may_change(d, type, address, size));

	if (size >= pointer->count && walk_sized_struct(d, type, address, size, pass, stays_open))
		return pass != PASS_BEFORE || pointer->is_joined ||
		       may_change(d, type, address, size);
	if (pass != PASS_AFTER)
		emit_unread(d->out, address);
	return false;
}

void decode_versioned(struct decoder *d, const struct type *type, remote_ptr address, uint64_t size)
{
	if (!walk_sized_struct(d, type, address, size, PASS_ONLY, false))
		emit_unread(d->out, address);
}

void decode_inout_at(struct decoder *d, const struct type *type, remote_ptr address)
{
	if (!walk_sized_struct(d, type, address, type->size, d->exiting ? PASS_AFTER : PASS_BEFORE,
			       false) &&
	    !d->exiting)
		emit_unread(d->out, address);
}
