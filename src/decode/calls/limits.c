#include "generated/resource.h"

#define KIBI 1024

void decode_limit(struct decoder *d, uint64_t limit, uint64_t size)
{
	bool is_infinite = limit == storage_truncate((unsigned)size, UINT64_MAX);

	if (!is_infinite && (limit <= KIBI || limit % KIBI)) {
		emit_unsigned(d->out, limit);
		return;
	}
	if (!emit_begin_symbolic(d->out, limit, NUMBER_UNSIGNED))
		return;
	emit_begin_spelled(d->out, limit, NUMBER_UNSIGNED);
	if (is_infinite) {
		emit_symbol(d->out, size == sizeof(uint64_t) ? "RLIM64_INFINITY" : "RLIM_INFINITY");
	} else {
		emit_unsigned(d->out, limit / KIBI);
		emit_decoration(d->out, "*1024");
	}
	emit_end(d->out);
	emit_end_symbolic(d->out);
}
