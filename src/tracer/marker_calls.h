/* The calls that must be seen while markers are traced, whether or not they are shown. */
#ifndef UTRACE_TRACER_MARKER_CALLS_H
#define UTRACE_TRACER_MARKER_CALLS_H

#include "tracer/tracer.h"

enum call_effect {
	EFFECT_NONE,
	EFFECT_MAP,
	EFFECT_UNMAP,
	EFFECT_SIGNAL_MASK,
	EFFECT_SIGNAL_ACTION,
	EFFECT_OLD_SIGNAL_ACTION, /* i386's, with other structs. */
	EFFECT_PRCTL,
};

struct call_effects {
	uint8_t by_row[ABI_COUNT][SYSCALL_NUMBER_LIMIT];
};

void call_effects_init(struct call_effects *effects);

static inline enum call_effect call_effect_of(const struct call_effects *effects,
					      const struct call *call)
{
	return call->syscall ? effects->by_row[call->abi][call->syscall->row] : EFFECT_NONE;
}

/* What the seccomp filter must stop on: the selected calls, and these if there are markers. */
struct syscall_set marker_calls_with_selected(const struct tracer_options *options);

#endif
