#include "generated/system.h"
#include "decode/constant_forms.h"

/* syslog's constants keep their comments even under -X raw. */

void decode_syslog_action(struct decoder *d, uint64_t action)
{
	emit_constant_as(d, CONSTANTS_VERBOSE, TABLE(d, syslog_action), action);
}

void decode_console_level(struct decoder *d, uint64_t level)
{
	emit_constant_as(d, CONSTANTS_VERBOSE, TABLE(d, console_level), level);
}

void decode_swap_flags(struct decoder *d, uint64_t value)
{
	uint64_t flags = value & ~(uint64_t)K_SWAP_FLAG_PRIO_MASK;

	emit_begin(d->out, GROUP_FLAGS);
	if (flags)
		emit_constant(d->out, TABLE(d, swap_flags), flags);
	emit_unsigned(d->out, value & K_SWAP_FLAG_PRIO_MASK);
	emit_end(d->out);
}
