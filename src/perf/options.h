/* What a run wants of perf events. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct perf_options {
	bool measure_schedules;
	bool publish_switches; /* With measure_schedules. */
	bool minor_faults, major_faults;
	uint32_t sample_rate; /* In hertz; 0 for no samples. */
	bool with_stacks;
};

static inline bool perf_wants_faults(const struct perf_options *options)
{
	return options->minor_faults || options->major_faults;
}
