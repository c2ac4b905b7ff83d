/* Walks every described type but structs. */
#include "decode/arrays.h"
#include "decode/buffers.h"
#include "decode/hooks.h"
#include "decode/values.h"
#include "decode/walk.h"

static const struct scope no_siblings;

/* Returns how many the hook has. */
static unsigned evaluate_arguments(struct decoder *d, const struct scope *scope,
				   const struct type *type, uint64_t values[HOOK_ARGUMENT_LIMIT])
{
	unsigned count = 0;

	for (; count < HOOK_ARGUMENT_LIMIT && type->arguments[count]; count++)
		values[count] = evaluate(d, scope, type->arguments[count]);
	return count;
}

static void call_value_hook(struct decoder *d, const struct scope *scope, const struct type *type,
			    uint64_t value)
{
	const union hook *hook = &described_hooks[type->target];
	uint64_t extra[HOOK_ARGUMENT_LIMIT] = {0};
	unsigned count = evaluate_arguments(d, scope, type, extra);

	if (count == 0)
		hook->value(d, value);
	else if (count == 1)
		hook->value1(d, value, extra[0]);
	else if (count == 2)
		hook->value2(d, value, extra[0], extra[1]);
	else
		hook->value3(d, value, extra[0], extra[1], extra[2]);
}

static void call_bytes_hook(struct decoder *d, const struct scope *scope, const struct type *type,
			    struct bytes bytes)
{
	const union hook *hook = &described_hooks[type->target];
	uint64_t extra[HOOK_ARGUMENT_LIMIT] = {0};
	unsigned count = evaluate_arguments(d, scope, type, extra);

	if (count == 0)
		hook->bytes(d, bytes);
	else if (count == 1)
		hook->bytes1(d, bytes, extra[0]);
	else if (count == 2)
		hook->bytes2(d, bytes, extra[0], extra[1]);
	else
		hook->bytes3(d, bytes, extra[0], extra[1], extra[2]);
}

bool is_written(struct decoder *d, const struct scope *scope, const struct type *pointer)
{
	return pointer->when ? d->exiting && evaluate(d, scope, pointer->when) : call_succeeded(d);
}

void walk_scalar(struct decoder *d, const struct scope *scope, const struct type *type,
		 uint64_t value)
{
	uint64_t stored = storage_truncate(type->storage, value);

	switch (type->kind) {
	case TYPE_NUMBER:
		emit_number(d->out, type->style == NUMBER_SIGNED ? value : stored, type->style);
		break;
	case TYPE_ADDRESS:
		emit_pointer(d->out, stored);
		break;
	case TYPE_CONSTANT:
		emit_constant(d->out, &described_tables[type->target], stored);
		break;
	case TYPE_FD:
		decode_fd(d, value);
		break;
	case TYPE_DIRFD:
		decode_dirfd(d, value);
		break;
	case TYPE_VALUE_HOOK:
		call_value_hook(d, scope, type, value);
		break;
	case TYPE_POINTER:
		if (type->direction == DIRECTION_OUT && !is_written(d, scope, type))
			emit_unread(d->out, stored);
		else
			walk_pointee(d, scope, type, stored, PASS_ONLY);
		break;
	}
}

static void walk_bytes(struct decoder *d, const struct scope *scope, const struct type *type,
		       struct bytes bytes, remote_ptr address);

static void walk_elements(struct decoder *d, const struct scope *scope, const struct type *type,
			  struct array *array)
{
	if (type->is_uncut)
		array->limit = NO_LIMIT;
	while (array_next(d, array)) {
		remote_ptr address = array->address + (array->taken - 1) * array->element_size;

		walk_bytes(d, scope, &described_types[type->target], array->element.bytes,
			   array->address ? address : 0);
	}
}

static size_t element_size(const struct type *run)
{
	return run->kind == TYPE_ARRAY ? described_types[run->target].size : 1;
}

static uint64_t run_length(struct decoder *d, const struct scope *scope, const struct type *run)
{
	uint64_t fixed = run->count ? run->count : NO_LIMIT;

	return run->length ? min_u64(fixed, evaluate(d, scope, run->length)) : fixed;
}

static void walk_local_array(struct decoder *d, const struct scope *scope, const struct type *type,
			     struct bytes bytes)
{
	struct array array;

	array_in(d, &array, bytes, element_size(type));
	walk_elements(d, scope, type, &array);
}

static void walk_local_run(struct decoder *d, const struct scope *scope, const struct type *type,
			   struct bytes bytes)
{
	bytes.length = min_u64(bytes.length, min_u64(bytes.length, run_length(d, scope, type)) *
						     element_size(type));
	switch (type->kind) {
	case TYPE_ARRAY:
		walk_local_array(d, scope, type, bytes);
		break;
	case TYPE_BYTES:
	case TYPE_HEX_BYTES:
		emit_string(d->out, bytes, type->kind == TYPE_HEX_BYTES ? STRING_HEX : 0);
		break;
	case TYPE_CHARS:
		decode_char_array(d, bytes);
		break;
	case TYPE_PATH_CHARS:
		emit_string(d->out, before_nul(bytes), 0);
		break;
	case TYPE_BYTES_HOOK:
		call_bytes_hook(d, scope, type, bytes);
		break;
	}
}

static void walk_bytes(struct decoder *d, const struct scope *scope, const struct type *type,
		       struct bytes bytes, remote_ptr address)
{
	if (type_is_scalar(type->kind))
		walk_scalar(d, scope, type, storage_load(type->storage, bytes, 0));
	else if (type->kind == TYPE_STRUCT)
		walk_struct(d, &(struct scope){bytes, address, bytes.length}, type);
	else
		walk_local_run(d, scope, type, bytes);
}

static void walk_remote_array(struct decoder *d, const struct scope *scope, const struct type *type,
			      remote_ptr address, uint64_t count)
{
	struct array array;

	array_at(d, &array, address, count, element_size(type));
	walk_elements(d, scope, type, &array);
}

static void walk_remote_hook(struct decoder *d, const struct scope *scope, const struct type *type,
			     remote_ptr address, uint64_t length)
{
	struct fetched fetched;

	if (fetch_or_emit_address(d, address, min_u64(length, sizeof fetched.room), &fetched))
		call_bytes_hook(d, scope, type, fetched.bytes);
}

static void walk_remote_run(struct decoder *d, const struct scope *scope, const struct type *type,
			    remote_ptr address)
{
	uint64_t length = run_length(d, scope, type);

	switch (type->kind) {
	case TYPE_ARRAY:
		walk_remote_array(d, scope, type, address, length);
		break;
	case TYPE_BYTES:
	case TYPE_HEX_BYTES:
		decode_buffer(d, address, length, type->kind == TYPE_HEX_BYTES ? STRING_HEX : 0);
		break;
	case TYPE_CHARS:
		decode_string(d, address, length);
		break;
	case TYPE_PATH_CHARS:
		decode_path(d, address, length);
		break;
	case TYPE_BYTES_HOOK:
		walk_remote_hook(d, scope, type, address, length);
		break;
	}
}

void walk_in_place(struct decoder *d, const struct scope *scope, const struct type *type,
		   size_t offset)
{
	remote_ptr address = scope->address ? scope->address + offset : 0;
	bool is_flexible = type_is_run(type->kind) && !type->size;

	if (is_flexible && type->length && address)
		walk_remote_run(d, scope, type, address);
	else
		walk_bytes(d, scope, type,
			   slice(scope->bytes, offset, is_flexible ? SIZE_MAX : type->size),
			   address);
}

bool walk_pointee(struct decoder *d, const struct scope *scope, const struct type *pointer,
		  remote_ptr address, enum pass pass)
{
	const struct type *type = &described_types[pointer->target];
	bool is_scalar = type_is_scalar(type->kind);
	uint64_t value = 0;

	if (type->kind == TYPE_STRUCT)
		return walk_struct_at(d, scope, pointer, address, pass);
	if (pass == PASS_AFTER)
		emit_mark(d->out, MARK_CHANGED);
	if (!address || (is_scalar && !fetch_integer(d, address, type->storage, &value))) {
		emit_unread(d->out, address);
		return false;
	}

	if (is_scalar) {
		emit_begin(d->out, GROUP_REFERENCE);
		walk_scalar(d, scope, type, value);
		emit_end(d->out);
	} else if (type->kind == TYPE_ADDRESS_HOOK) {
		call_value_hook(d, scope, type, address);
	} else {
		walk_remote_run(d, scope, type, address);
	}
	return true;
}

void decode_scalar(struct decoder *d, const struct type *type, uint64_t value)
{
	walk_scalar(d, &no_siblings, type, storage_convert(type->storage, value));
}

void decode_in_place(struct decoder *d, const struct type *type, struct bytes bytes)
{
	walk_bytes(d, &no_siblings, type, bytes, 0);
}

void decode_at(struct decoder *d, const struct type *type, remote_ptr address)
{
	struct type pointer = {.kind = TYPE_POINTER, .target = (uint16_t)(type - described_types)};

	walk_pointee(d, &no_siblings, &pointer, address, PASS_ONLY);
}
