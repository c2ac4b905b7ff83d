/* The hooks of memory.calls and numa.calls. */
#include "decode/arrays.h"
#include "generated/memory.h"
#include "generated/numa.h"

bool decode_old_mmap_arguments(struct decoder *d)
{
	struct fetched arguments;

	if (fetch_bytes(d, d->call->args[0], SIZE(d, mmap_arguments), &arguments)) {
		decode_fields(d, TYPE(d, mmap_arguments), arguments.bytes);
	} else {
		emit_key(d->out, "addr");
		emit_unread(d->out, d->call->args[0]);
	}
	return true;
}

/* Only the lower half has a meaning, but -X shows the whole register. */
void decode_map_flags(struct decoder *d, uint64_t flags)
{
	if (flags <= UINT32_MAX) {
		emit_constant(d->out, TABLE(d, map_flags), flags);
	} else if (emit_begin_symbolic(d->out, flags, NUMBER_HEX)) {
		emit_constant(d->out, TABLE(d, map_flags), (uint32_t)flags);
		emit_end_symbolic(d->out);
	}
}

/* The other bits are reserved. */
void decode_page_residency(struct decoder *d, uint64_t status)
{
	emit_unsigned(d->out, status & 1);
}

/* The flags and the page size are spelled apart, but -X shows one number for both. */
void decode_memfd_flags(struct decoder *d, uint64_t flags)
{
	if (!flags) {
		emit_constant(d->out, TABLE(d, memfd_flag_parts), flags);
	} else if (emit_begin_symbolic(d->out, flags, NUMBER_HEX)) {
		emit_constant(d->out, TABLE(d, memfd_flag_parts), flags);
		emit_end_symbolic(d->out);
	}
}

void decode_memory_policy(struct decoder *d, uint64_t policy)
{
	uint64_t mode = policy & ~(uint64_t)K_MPOL_MODE_FLAGS;

	if (constant_name(TABLE(d, memory_policy_mode), mode))
		emit_constant(d->out,
			      mode == policy ? TABLE(d, memory_policy_mode)
					     : TABLE(d, known_memory_policy),
			      policy);
	else
		emit_constant(d->out, TABLE(d, memory_policy_modifiers), policy);
}

/* The kernel reads one bit less than MAXNODE. */
void decode_node_mask(struct decoder *d, remote_ptr address, uint64_t maxnode)
{
	unsigned size = word_size(d);
	uint64_t words = (maxnode + 8 * size - 2) / (8 * size);
	struct array array;

	if (maxnode && !words) {
		emit_unread(d->out, address);
		return;
	}
	for (array_at(d, &array, address, words, size); array_next(d, &array);) {
		uint64_t nodes = storage_load(size, array.element.bytes, 0);

		/* The width includes the 0x, which zero goes without. */
		if (nodes)
			emit_padded(d->out, nodes, NUMBER_HEX, 2 * size - 2);
		else
			emit_padded(d->out, nodes, NUMBER_HEX_DIGITS, 2 * size);
	}
}
