#include "event/activity.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

/* A string that ends before an unmapped page must not be read past its page. */
#define PIECE_SIZE 256

bool marker_read_string(struct source *source, remote_ptr address, uint32_t limit,
			struct buffer *text, bool *cut)
{
	text->length = 0;
	while (text->length <= limit) {
		remote_ptr next = address + text->length;
		size_t wanted = min_u64(PIECE_SIZE - next % PIECE_SIZE, limit - text->length + 1);
		char *piece = buffer_reserve(text, wanted);
		size_t readable = source->read(source, next, piece, wanted);
		size_t length = strnlen(piece, readable);

		text->length += length;
		if (length < readable) {
			source_end_string(source, next + length);
			break;
		}
		if (readable < wanted)
			return false;
	}
	*cut = text->length > limit;
	text->length -= *cut;
	return true;
}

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
};
