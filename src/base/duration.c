#include "base/duration.h"

#include "base/macros.h"

#include <stdlib.h>
#include <string.h>

bool parse_duration(const char *text, uint64_t *ns)
{
	static const struct {
		const char *suffix;
		double ns;
	} units[] = {{"", 1e3}, {"s", 1e9}, {"ms", 1e6}, {"us", 1e3}, {"ns", 1}};
	char *suffix;
	double value = strtod(text, &suffix);

	if (suffix == text || !(value >= 0))
		return false;
	for (size_t i = 0; i < ARRAY_LENGTH(units); i++) {
		if (strcmp(suffix, units[i].suffix) != 0)
			continue;
		value = value * units[i].ns + 0.5;
		if (value >= (double)INT64_MAX)
			return false;
		*ns = (uint64_t)value;
		return true;
	}
	return false;
}
