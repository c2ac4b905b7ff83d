#include "generated/futex.h"
#include "decode/arrays.h"

static void emit_shift(struct decoder *d, unsigned distance)
{
	emit_decoration(d->out, "<<");
	emit_unsigned(d->out, distance);
}

/* NAME<<DISTANCE. With -X raw, strace hints at every value as if it had no name. */
static void emit_code(struct decoder *d, const struct constant_table *table, uint64_t code,
		      unsigned distance)
{
	const char *name = constant_name(table, code);

	emit_begin(d->out, GROUP_WORD);
	emit_named(d->out, code, NUMBER_HEX, name);
	emit_shift(d, distance);
	if (!name || emit_constant_style(d->out) == CONSTANTS_RAW) {
		emit_begin(d->out, GROUP_HINT);
		emit_decoration(d->out, described_name(table->unknown));
		emit_end(d->out);
	}
	emit_end(d->out);
}

/* The parts that the kernel's FUTEX_OP macro packs. */
void decode_futex_wake_op(struct decoder *d, uint64_t packed)
{
	emit_begin(d->out, GROUP_FLAGS);
	if (packed >> 28 & K_FUTEX_OP_OPARG_SHIFT) {
		emit_begin(d->out, GROUP_WORD);
		emit_named(d->out, K_FUTEX_OP_OPARG_SHIFT, NUMBER_HEX, "FUTEX_OP_OPARG_SHIFT");
		emit_shift(d, 28);
		emit_end(d->out);
	}
	emit_code(d, TABLE(d, futex_wake_operation), packed >> 28 & 7, 28);
	emit_begin(d->out, GROUP_WORD);
	emit_hex(d->out, packed >> 12 & 0xfff);
	emit_shift(d, 12);
	emit_end(d->out);
	emit_code(d, TABLE(d, futex_wake_comparison), packed >> 24 & 0xf, 24);
	emit_hex(d->out, packed & 0xfff);
	emit_end(d->out);
}

void decode_futex_waiters(struct decoder *d, remote_ptr address, uint64_t count)
{
	struct array array;

	array_at(d, &array, address, count, SIZE(d, futex_waitv));
	array.limit = min_u64(array.limit, K_FUTEX_WAITV_MAX);
	while (array_next(d, &array))
		decode_in_place(d, TYPE(d, futex_waitv), array.element.bytes);
}
