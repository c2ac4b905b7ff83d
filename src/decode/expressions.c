#include "abi/names.h"
#include "decode/memory.h"
#include "decode/walk.h"

static uint64_t pointee(struct decoder *d, const struct scope *scope, const struct expression *node)
{
	uint64_t value = 0;

	fetch_integer(d, evaluate(d, scope, node->operands[0]), node->storage, &value);
	return value;
}

/* The kernel reports the full length even when it has cut the data to the room it was given. */
static uint64_t inout_length(struct decoder *d, const struct scope *scope,
			     const struct expression *node)
{
	uint64_t now = pointee(d, scope, node);
	bool was_read = d->walk.on_entry_known & 1U << node->value;

	return was_read ? min_u64(now, d->walk.on_entry[node->value]) : now;
}

static uint64_t binary(struct decoder *d, const struct scope *scope, const struct expression *node)
{
	uint64_t left = evaluate(d, scope, node->operands[0]);

	if ((node->operation == OP_AND && !left) || (node->operation == OP_OR && left))
		return left != 0;
	return apply_operation(node->operation, left, evaluate(d, scope, node->operands[1]),
			       node->storage & STORAGE_SIGNED);
}

uint64_t evaluate(struct decoder *d, const struct scope *scope, unsigned expression)
{
	const struct expression *node = &described_expressions[expression];

	switch (node->operation) {
	case OP_NUMBER:
		return node->value;
	case OP_SIBLING:
		return storage_load(node->storage, scope->bytes, node->value);
	case OP_POINTEE:
		return pointee(d, scope, node);
	case OP_INOUT_LENGTH:
		return inout_length(d, scope, node);
	case OP_RESULT:
		return d->exiting ? (uint64_t)d->call->result : 0;
	case OP_ERRNO:
		return d->exiting ? (uint64_t)d->call->error : 0;
	case OP_INTERRUPTED:
		return d->exiting && errno_means_restart(d->call->error);
	case OP_ABBREVIATED:
		return d->options->abbreviate;
	case OP_EXTENDED:
		return d->options->extended;
	case OP_OPAQUE:
		return d->options->opaque;
	case OP_KEPT:
		return d->walk.kept;
	case OP_SIZE_GIVEN:
		return scope->size_given;
	case OP_CHOOSE:
		return evaluate(d, scope,
				node->operands[evaluate(d, scope, node->operands[0]) ? 1 : 2]);
	default:
		return binary(d, scope, node);
	}
}
