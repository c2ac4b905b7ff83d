#include "base/duration.h"

#include "base/clock.h"
#include "base/macros.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"

static const struct {
	const char *names;
	double ns;
} units[] = {
	{"ns nsec nsecs nanosecond nanoseconds", 1},
	{"us µs μs usec usecs microsecond microseconds", 1e3},
	{"ms msec msecs millisecond milliseconds", 1e6},
	{"s sec secs second seconds", 1e9},
	{"m min mins minute minutes", 60e9},
	{"h hr hrs hour hours", 3600e9},
	{"d day days", 86400e9},
};

/* 0 for an unknown one. */
static double unit_named(const char *word, size_t length)
{
	for (size_t i = 0; i < ARRAY_LENGTH(units); i++) {
		for (const char *name = units[i].names; *name; name += strspn(name, " ")) {
			size_t name_length = strcspn(name, " ");

			if (name_length == length && strncasecmp(name, word, length) == 0)
				return units[i].ns;
			name += name_length;
		}
	}
	return 0;
}

bool parse_period(const char *text, uint64_t bare_unit_ns, uint64_t *ns)
{
	double total = 0.5;
	const char *rest = text;

	do {
		char *unit;
		double value = strtod(rest, &unit);

		if (unit == rest || !(value >= 0))
			return false;
		unit += strspn(unit, BLANKS);

		size_t length = strcspn(unit, BLANKS "0123456789.");
		double unit_ns =
			rest == text && !*unit ? (double)bare_unit_ns : unit_named(unit, length);
		if (unit_ns < 1)
			return false;
		total += value * unit_ns;
		rest = unit + length + strspn(unit + length, BLANKS);
	} while (*rest);
	if (total >= (double)INT64_MAX)
		return false;
	*ns = (uint64_t)total;
	return true;
}

bool parse_duration(const char *text, uint64_t *ns)
{
	return parse_period(text, NS_PER_US, ns);
}
