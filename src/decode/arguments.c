/* Walks a call's signature: as far as it can on entry, and the rest on exit. */
#include "decode/hooks.h"
#include "decode/memory.h"
#include "decode/walk.h"
#include <errno.h>

static struct scope register_scope(const struct decoder *d)
{
	size_t size = (size_t)SYSCALL_MAX_ARGS * word_size(d);

	return (struct scope){{d->walk.registers, size}, 0, size};
}

static void enter_signature(struct cursor *cursor, const struct signature *signature)
{
	const struct item *first = described_items + signature->first;

	cursor->levels[cursor->depth].next = first;
	cursor->levels[cursor->depth++].end = first + signature->count;
}

/* NULL after the last. */
static const struct item *current_item(struct cursor *cursor)
{
	for (; cursor->depth; cursor->depth--)
		if (cursor->levels[cursor->depth - 1].next < cursor->levels[cursor->depth - 1].end)
			return cursor->levels[cursor->depth - 1].next;
	return NULL;
}

static void advance(struct cursor *cursor)
{
	cursor->levels[cursor->depth - 1].next++;
}

static bool is_inout(const struct type *type)
{
	return type->kind == TYPE_POINTER && type->direction == DIRECTION_INOUT;
}

static bool is_inout_scalar(const struct type *type)
{
	return is_inout(type) && type_is_scalar(described_types[type->target].kind);
}

/* Reads the inout scalars that will only be printed after the kernel has overwritten them.
 * False if one cannot be read. */
static bool remember_scalars(struct decoder *d, const struct scope *scope)
{
	struct cursor ahead = d->walk.cursor;
	bool has_all = true;

	for (const struct item *item; (item = current_item(&ahead));) {
		const struct type *type = &described_types[item->type];
		unsigned slot = item->offset / word_size(d);

		advance(&ahead);
		if (type->kind == TYPE_SWITCH) {
			const struct signature *chosen = select_case(d, scope, type);

			if (chosen)
				enter_signature(&ahead, chosen);
		} else if (is_inout_scalar(type) &&
			   fetch_integer(d, item_scalar(d, scope, item),
					 described_types[type->target].storage,
					 &d->walk.on_entry[slot])) {
			d->walk.on_entry_known |= 1U << slot;
		} else if (is_inout_scalar(type)) {
			has_all = false;
		}
	}
	return has_all;
}

/* [128 => 16], or [128] if that is all there is to say. */
static void decode_remembered(struct decoder *d, const struct scope *scope, const struct item *item)
{
	const struct type *pointer = &described_types[item->type];
	const struct type *type = &described_types[pointer->target];
	remote_ptr address = item_scalar(d, scope, item);
	unsigned slot = item->offset / word_size(d);
	uint64_t before = d->walk.on_entry[slot];
	uint64_t now;

	emit_item_key(d, item);
	if (!(d->walk.on_entry_known & 1U << slot)) {
		emit_unread(d->out, address);
		return;
	}
	emit_begin(d->out, GROUP_REFERENCE);
	walk_scalar(d, scope, type, before);
	if (is_written(d, scope, pointer) && fetch_integer(d, address, type->storage, &now) &&
	    now != before) {
		emit_mark(d->out, MARK_CHANGED);
		walk_scalar(d, scope, type, now);
	}
	emit_end(d->out);
}

/* These return false if the walk must wait for the exit. */

static bool decode_argument(struct decoder *d, const struct scope *scope, const struct item *item)
{
	const struct type *type = &described_types[item->type];

	if (d->exiting && is_inout_scalar(type)) {
		decode_remembered(d, scope, item);
	} else if (!d->exiting && is_inout(type)) {
		emit_item_key(d, item);
		if (walk_pointee(d, scope, type, item_scalar(d, scope, item), PASS_BEFORE)) {
			d->walk.changing = item;
			return false;
		}
	} else {
		decode_item(d, scope, item);
	}
	return true;
}

static bool take_item(struct decoder *d, const struct scope *scope, const struct item *item)
{
	const struct type *type = &described_types[item->type];
	struct cursor *cursor = &d->walk.cursor;

	if ((item->flags & ITEM_LATE) && !d->exiting) {
		if (item->flags & ITEM_ANNOUNCED) {
			emit_item_key(d, item);
			emit_mark(d->out, MARK_ANNOUNCED);
		}
		return false;
	}

	bool applies = item_applies(d, scope, item);
	if (applies && type->kind == TYPE_ITEMS_HOOK) {
		if (!described_hooks[type->target].arguments(d) && !d->exiting)
			return false;
		applies = false;
	}
	advance(cursor);
	if (!applies)
		return true;
	if (type->kind != TYPE_SWITCH)
		return decode_argument(d, scope, item);

	const struct signature *chosen = select_case(d, scope, type);
	if (chosen)
		enter_signature(cursor, chosen);
	if (chosen && chosen->result_count)
		d->walk.result = chosen;
	return true;
}

static bool take_items(struct decoder *d, const struct scope *scope)
{
	for (const struct item *item; (item = current_item(&d->walk.cursor));)
		if (!take_item(d, scope, item))
			return false;
	return true;
}

bool walk_entry(struct decoder *d)
{
	struct walk_state *walk = &d->walk;
	struct scope scope = register_scope(d);

	/* Each word's upper half, which is zero on i386, is overwritten by the next word. */
	for (size_t i = 0; i < SYSCALL_MAX_ARGS; i++)
		memcpy(walk->registers + i * word_size(d), &d->call->args[i], sizeof(uint64_t));
	walk->result = d->call->syscall->signature;
	walk->changing = NULL;
	walk->on_entry_known = 0;
	walk->kept = 0;
	walk->cursor.depth = 0;
	enter_signature(&walk->cursor, walk->result);

	if (take_items(d, &scope))
		return walk->result->result_count <= 1; /* A note waits for the exit too. */
	if (remember_scalars(d, &scope) || call_has(d->call, CALL_BUFFER))
		return false;

	/* Without its length the call can write nothing, so strace does not wait. */
	const struct call *running = d->call;
	struct call failed = *running;
	failed.error = EFAULT;
	d->call = &failed;
	d->exiting = true;
	take_items(d, &scope);
	d->call = running;
	return true;
}

void walk_exit(struct decoder *d)
{
	struct scope scope = register_scope(d);
	const struct item *changing = d->walk.changing;

	if (changing) {
		const struct type *pointer = &described_types[changing->type];

		if (pointer->is_unclosed)
			emit_end(d->out);
		if (is_written(d, &scope, pointer))
			walk_pointee(d, &scope, pointer, item_scalar(d, &scope, changing),
				     PASS_AFTER);
		if (pointer->is_joined)
			emit_end(d->out);
	}
	take_items(d, &scope);
}

void walk_result(struct decoder *d)
{
	const struct signature *signature = d->walk.result;
	const struct item *items = described_items + signature->first_result;
	struct scope scope = register_scope(d);

	/* Only injection gives a descriptor that does not fit an int. */
	if (described_types[items[0].type].kind == TYPE_FD &&
	    d->call->result != (int32_t)d->call->result) {
		emit_item_key(d, &items[0]);
		emit_signed(d->out, d->call->result);
	} else {
		decode_item(d, &scope, &items[0]);
	}
	if (signature->result_count == 1)
		return;

	emit_begin(d->out, GROUP_RESULT_NOTE);
	for (const struct item *item = items + 1; item < items + signature->result_count; item++) {
		const struct type *type = &described_types[item->type];

		if (!item_applies(d, &scope, item))
			continue;
		if (type->kind == TYPE_ITEMS_HOOK)
			described_hooks[type->target].note(d);
		else
			decode_item(d, &scope, item);
	}
	emit_end(d->out);
}
