#include "base/duration.h"

#include "base/clock.h"
#include "base/macros.h"

#include <stdlib.h>
#include <string.h>

struct unit {
	const char *suffix;
	double ns;
};

/* strace knows only the first ones. */
#define STRACE_UNIT_COUNT 4
static const struct unit units[] = {{"ns", 1},   {"us", 1e3},   {"ms", 1e6},  {"s", 1e9},
				    {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}};

static bool parse_with_units(const char *text, size_t unit_count, uint64_t bare_unit_ns,
			     uint64_t *ns)
{
	char *suffix;
	double value = strtod(text, &suffix);
	double unit_ns = *suffix ? 0 : (double)bare_unit_ns;

	for (size_t i = 0; i < unit_count; i++) {
		if (strcmp(suffix, units[i].suffix) == 0)
			unit_ns = units[i].ns;
	}
	if (suffix == text || !(value >= 0) || unit_ns < 1)
		return false;
	value = value * unit_ns + 0.5;
	if (value >= (double)INT64_MAX)
		return false;
	*ns = (uint64_t)value;
	return true;
}

bool parse_duration(const char *text, uint64_t *ns)
{
	return parse_with_units(text, STRACE_UNIT_COUNT, NS_PER_US, ns);
}

bool parse_period(const char *text, uint64_t bare_unit_ns, uint64_t *ns)
{
	return parse_with_units(text, ARRAY_LENGTH(units), bare_unit_ns, ns);
}
