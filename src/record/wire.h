/* Numbers and byte strings in a record. */
#ifndef UTRACE_RECORD_WIRE_H
#define UTRACE_RECORD_WIRE_H

#include "base/buffer.h"

#include <stdbool.h>

/* LEB128. */
static inline void wire_put(struct buffer *record, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		buffer_add_char(record, (char)(value | 0x80));
	buffer_add_char(record, (char)value);
}

/* Zigzag, so that small negative numbers and differences stay short. */
static inline void wire_put_signed(struct buffer *record, uint64_t value)
{
	wire_put(record, value << 1 ^ (0 - (value >> 63)));
}

static inline void wire_put_bytes(struct buffer *record, const void *data, size_t length)
{
	wire_put(record, length);
	buffer_add(record, data, length);
}

/* Once something is wrong, every read gives 0, so that a record can be checked once at its end. */
struct wire {
	const uint8_t *next;
	const uint8_t *end;
	const char *fault;
};

static inline uint64_t wire_fail(struct wire *wire, const char *fault)
{
	if (!wire->fault)
		wire->fault = fault;
	wire->next = wire->end;
	return 0;
}

static inline uint64_t wire_get(struct wire *wire)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64 && wire->next < wire->end; shift += 7) {
		uint8_t byte = *wire->next++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	return wire_fail(wire, "a number runs past its end");
}

static inline uint64_t wire_get_up_to(struct wire *wire, uint64_t maximum)
{
	uint64_t value = wire_get(wire);

	return value <= maximum ? value : wire_fail(wire, "a value is out of range");
}

static inline uint64_t wire_get_signed(struct wire *wire)
{
	uint64_t value = wire_get(wire);

	return value >> 1 ^ (0 - (value & 1));
}

static inline struct bytes wire_get_bytes(struct wire *wire)
{
	uint64_t length = wire_get(wire);

	if (length > (uint64_t)(wire->end - wire->next))
		length = wire_fail(wire, "a string runs past the end of its block");
	wire->next += length;
	return (struct bytes){wire->next - length, length};
}

#endif
