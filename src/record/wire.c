#include "record/wire.h"

#include "base/memory.h"
#include "record/format.h"

void records_append(struct records *records, const struct records *more)
{
	for (enum column column = 0; column < COLUMN_COUNT; column++)
		buffer_add(&records->columns[column], more->columns[column].data,
			   more->columns[column].length);
}

void records_release(struct records *records)
{
	for (enum column column = 0; column < COLUMN_COUNT; column++)
		buffer_release(&records->columns[column]);
}

void wire_put_string(struct records *record, const char *text)
{
	wire_put_bytes(record, text, strnlen(text, RECORDING_MAX_TEXT_SIZE));
}

uint64_t wire_fail(struct wire *wire, const char *fault)
{
	*wire = (struct wire){.fault = wire->fault ? wire->fault : fault};
	return 0;
}

uint64_t wire_get_long(struct wire *wire, enum column column)
{
	struct cursor *cursor = &wire->columns[column];
	const uint8_t *next = cursor->next;
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64 && next != cursor->end; shift += 7) {
		uint8_t byte = *next++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80) {
			cursor->next = next;
			return value;
		}
	}
	return wire_fail(wire, "a number runs past its end");
}

struct bytes wire_take(struct wire *wire, enum column column, uint64_t length)
{
	struct cursor *cursor = &wire->columns[column];

	if (length > (uintptr_t)cursor->end - (uintptr_t)cursor->next)
		length = wire_fail(wire, "a string runs past the end of its block");
	if (!length)
		return (struct bytes){(const uint8_t *)"", 0};
	cursor->next += length;
	return (struct bytes){cursor->next - length, length};
}

char *wire_get_string(struct wire *wire)
{
	struct bytes text = wire_get_bytes(wire);

	if (text.length > RECORDING_MAX_TEXT_SIZE)
		text.length = wire_fail(wire, "a text is longer than the limit");
	return xstrndup((const char *)text.data, text.length);
}

void records_end(struct records *block)
{
	for (enum column column = 0; column < COLUMN_LENGTHS; column++) {
		size_t end = block->columns[column].length;

		wire_put_in(block, COLUMN_LENGTHS, end - block->record_starts[column]);
		block->record_starts[column] = end;
	}
}

bool wire_enter_record(struct wire *wire)
{
	if (!wire_has_more(wire, COLUMN_NUMBERS))
		return false;
	for (enum column column = 0; wire->has_lengths && column < COLUMN_LENGTHS; column++) {
		uint64_t length = wire_get_in(wire, COLUMN_LENGTHS);
		struct cursor *cursor = &wire->columns[column];

		if (wire->fault || length > (uint64_t)(cursor->end - cursor->next))
			return wire_fail(wire, "a record runs past the end of its block");
		wire->block_ends[column] = cursor->end;
		cursor->end = cursor->next + length;
	}
	return true;
}

void wire_leave_record(struct wire *wire)
{
	for (enum column column = 0; wire->has_lengths && column < COLUMN_LENGTHS; column++)
		wire->columns[column] =
			(struct cursor){wire->columns[column].end, wire->block_ends[column]};
}
