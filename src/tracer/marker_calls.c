#include "tracer/marker_calls.h"

#include "tracer/sampling.h"

struct syscall_set marker_calls_with_selected(const struct tracer_options *options)
{
	static const enum call_attribute watched[] = {
		CALL_MAPS,        CALL_UNMAPS,          CALL_SETS_MASK,
		CALL_SETS_ACTION, CALL_SETS_OLD_ACTION, CALL_RENAMES};
	struct syscall_set calls = options->selection->calls;

	for (size_t i = 0; options->marker_count && i < ARRAY_LENGTH(watched); i++)
		syscall_set_add_having(&calls, watched[i]);
	sampling_add_calls(options, &calls);
	return calls;
}
