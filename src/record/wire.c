#include "record/wire.h"

#include "base/memory.h"
#include "record/format.h"

uint64_t wire_get_long(struct wire *wire)
{
	const uint8_t *next = wire->next;
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64 && next != wire->end; shift += 7) {
		uint8_t byte = *next++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80) {
			wire->next = next;
			return value;
		}
	}
	return wire_fail(wire, "a number runs past its end");
}

char *wire_get_string(struct wire *wire)
{
	struct bytes text = wire_get_bytes(wire);

	if (text.length > RECORDING_MAX_TEXT_SIZE)
		text.length = wire_fail(wire, "a text is longer than the limit");
	return xstrndup((const char *)text.data, text.length);
}

void wire_put_string(struct buffer *record, const char *text)
{
	wire_put_bytes(record, text, strnlen(text, RECORDING_MAX_TEXT_SIZE));
}
