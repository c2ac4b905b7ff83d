#include "event/activity.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

double marker_float(uint64_t bits)
{
	double value;

	memcpy(&value, &bits, sizeof value);
	return value;
}

void marker_spell_float(struct buffer *text, uint64_t bits)
{
	double value = marker_float(bits);
	char digits[32];

	for (int precision = DBL_DIG; precision <= DBL_DECIMAL_DIG; precision++) {
		snprintf(digits, sizeof digits, "%.*g", precision, value);
		if (strtod(digits, NULL) == value)
			break;
	}
	buffer_add_text(text, digits);
}

const struct loss_names loss_names[LOSS_KIND_COUNT] = {
	[LOST_SWITCHES] = {"switch", "context switches"},
	[LOST_PAGE_FAULTS] = {"page_fault", "page faults"},
	[LOST_SAMPLES] = {"sample", "samples"},
	[LOST_CALLS] = {"syscall", "calls"},
	[LOST_SIGNALS] = {"signal", "signals"},
	[LOST_OPERATIONS] = {"operation", "io_uring operations"},
};
