/* Numbers and byte strings in a record. */
#ifndef UTRACE_RECORD_WIRE_H
#define UTRACE_RECORD_WIRE_H

#include "base/buffer.h"

#include <stdbool.h>

/* LEB128. */
static inline void wire_put(struct buffer *record, uint64_t value)
{
	const size_t longest = 10;
	char *next = buffer_reserve(record, longest);

	for (; value >= 0x80; value >>= 7)
		*next++ = (char)(value | 0x80);
	*next++ = (char)value;
	record->length = (size_t)(next - record->data);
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

uint64_t wire_get_long(struct wire *wire);

static inline uint64_t wire_get(struct wire *wire)
{
	return wire->next != wire->end && *wire->next < 0x80 ? *wire->next++ : wire_get_long(wire);
}

static inline uint64_t wire_get_up_to(struct wire *wire, uint64_t maximum)
{
	uint64_t value = wire_get(wire);

	return value <= maximum ? value : wire_fail(wire, "a value is out of range");
}

static inline uint64_t wire_get_bits(struct wire *wire, uint64_t known)
{
	uint64_t bits = wire_get(wire);

	return bits & ~known ? wire_fail(wire, "a flag is unknown") : bits;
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

/* Bytes that are no more than RECORDING_MAX_TEXT_SIZE, as a string that is to be freed. */
char *wire_get_string(struct wire *wire);
/* Cuts TEXT to that size. */
void wire_put_string(struct buffer *record, const char *text);

#endif
