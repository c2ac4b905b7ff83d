#include "tracer/marker_calls.h"

#include "tracer/sampling.h"

static const struct {
	const char *name;
	enum call_effect effect;
} watched[] = {
	{"mmap", EFFECT_MAP},
	{"mmap2", EFFECT_MAP},
	{"munmap", EFFECT_UNMAP},
	{"mremap", EFFECT_UNMAP},
	{"rt_sigprocmask", EFFECT_SIGNAL_MASK},
	{"rt_sigreturn", EFFECT_SIGNAL_MASK},
	{"sigprocmask", EFFECT_SIGNAL_MASK},
	{"sigreturn", EFFECT_SIGNAL_MASK},
	{"ssetmask", EFFECT_SIGNAL_MASK},
	{"rt_sigaction", EFFECT_SIGNAL_ACTION},
	{"sigaction", EFFECT_OLD_SIGNAL_ACTION},
	{"signal", EFFECT_OLD_SIGNAL_ACTION},
	{"prctl", EFFECT_PRCTL},
};

static void note_effect(struct call_effects *effects, enum abi abi, const char *name,
			enum call_effect effect)
{
	int number = syscall_number_by_name(abi, name);

	if (number >= 0)
		effects->by_row[abi][number] = (uint8_t)effect;
}

void call_effects_init(struct call_effects *effects)
{
	*effects = (struct call_effects){0};
	for (size_t i = 0; i < ARRAY_LENGTH(watched); i++) {
		for (enum abi abi = 0; abi < ABI_COUNT; abi++)
			note_effect(effects, abi, watched[i].name, watched[i].effect);
	}
	/* That one takes a struct, and no loader uses it. */
	note_effect(effects, ABI_I386, "mmap", EFFECT_NONE);
}

struct syscall_set marker_calls_with_selected(const struct tracer_options *options)
{
	struct syscall_set calls = options->selection->calls;

	for (size_t i = 0; options->marker_count && i < ARRAY_LENGTH(watched); i++) {
		int number = syscall_number_by_name(ABI_NATIVE, watched[i].name);

		if (number >= 0)
			calls.members[ABI_NATIVE][number] = true;
	}
	sampling_add_calls(options, &calls);
	return calls;
}
