/*
 * Numbers and byte strings in a record. A block keeps them in columns, by kind, which takes a
 * third off its compressed size.
 */
#pragma once

#include "base/buffer.h"

enum column {
	COLUMN_NUMBERS,
	COLUMN_STRINGS,
	COLUMN_TIMES,
	COLUMN_NOISE,   /* What is as good as random. */
	COLUMN_LENGTHS, /* What each record takes of the other four. Format 1 has none. */
	COLUMN_COUNT,
};

/* Writing. All zero is empty. */

struct records {
	struct buffer columns[COLUMN_COUNT];
	size_t record_starts[COLUMN_LENGTHS];
};

void records_append(struct records *records, const struct records *more);
/* After the last field of a record in a block. */
void records_end(struct records *block);
void records_release(struct records *records);

static inline void records_clear(struct records *records)
{
	for (enum column column = 0; column < COLUMN_COUNT; column++)
		records->columns[column].length = 0;
	memset(records->record_starts, 0, sizeof records->record_starts);
}

static inline size_t records_size(const struct records *records)
{
	size_t size = 0;

	for (enum column column = 0; column < COLUMN_COUNT; column++)
		size += records->columns[column].length;
	return size;
}

/* LEB128. */
static inline void wire_put_in(struct records *record, enum column column, uint64_t value)
{
	const size_t longest = 10;
	struct buffer *buffer = &record->columns[column];
	char *next = buffer_reserve(buffer, longest);

	for (; value >= 0x80; value >>= 7)
		*next++ = (char)(value | 0x80);
	*next++ = (char)value;
	buffer->length = (size_t)(next - buffer->data);
}

static inline void wire_put(struct records *record, uint64_t value)
{
	wire_put_in(record, COLUMN_NUMBERS, value);
}

/* So that small negative numbers and differences stay short. */
static inline uint64_t zigzag(uint64_t value)
{
	return value << 1 ^ (0 - (value >> 63));
}

static inline uint64_t unzigzag(uint64_t value)
{
	return value >> 1 ^ (0 - (value & 1));
}

static inline void wire_put_signed(struct records *record, uint64_t value)
{
	wire_put(record, zigzag(value));
}

/* Nanoseconds, which may be negative. */
static inline void wire_put_time(struct records *record, uint64_t ns)
{
	buffer_add_char(&record->columns[COLUMN_NOISE], (char)ns);
	wire_put_in(record, COLUMN_TIMES, zigzag((uint64_t)((int64_t)ns >> 8)));
}

static inline void wire_put_bytes(struct records *record, const void *data, size_t length)
{
	wire_put_in(record, COLUMN_STRINGS, length);
	buffer_add(&record->columns[COLUMN_STRINGS], data, length);
}

/* Cuts TEXT to RECORDING_MAX_TEXT_SIZE. */
void wire_put_string(struct records *record, const char *text);

/* Reading. After a fault every read gives 0, so that a record can be checked once, at its end. */

struct wire {
	struct cursor {
		const uint8_t *next, *end;
	} columns[COLUMN_COUNT];
	const uint8_t *block_ends[COLUMN_LENGTHS]; /* While the columns end with a record. */
	bool has_lengths;
	const char *fault;
};

/* Keeps reads within the next record, if the format says where that ends. False after the last. */
bool wire_enter_record(struct wire *wire);
/* Skips what is left of it. */
void wire_leave_record(struct wire *wire);

/* Returns 0. */
uint64_t wire_fail(struct wire *wire, const char *fault);
/* For the rest of a record that is not understood. Format 1 cannot skip it, and has FAULT. */
static inline bool wire_skip_unknown(struct wire *wire, const char *fault)
{
	return wire->has_lengths || wire_fail(wire, fault);
}

uint64_t wire_get_long(struct wire *wire, enum column column);
/* The next LENGTH bytes of COLUMN, or none if it has fewer. */
struct bytes wire_take(struct wire *wire, enum column column, uint64_t length);
/* What wire_put_string wrote. It is to be freed. */
char *wire_get_string(struct wire *wire);

static inline bool wire_has_more(const struct wire *wire, enum column column)
{
	return wire->columns[column].next != wire->columns[column].end;
}

static inline uint64_t wire_get_in(struct wire *wire, enum column column)
{
	struct cursor *cursor = &wire->columns[column];

	return wire_has_more(wire, column) && *cursor->next < 0x80 ? *cursor->next++
								   : wire_get_long(wire, column);
}

static inline uint64_t wire_get(struct wire *wire)
{
	return wire_get_in(wire, COLUMN_NUMBERS);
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
	return unzigzag(wire_get(wire));
}

static inline uint64_t wire_get_time(struct wire *wire)
{
	if (!wire_has_more(wire, COLUMN_NOISE))
		return wire_fail(wire, "a time runs past the end of its block");

	uint8_t low = *wire->columns[COLUMN_NOISE].next++;
	return unzigzag(wire_get_in(wire, COLUMN_TIMES)) << 8 | low;
}

static inline struct bytes wire_get_bytes(struct wire *wire)
{
	return wire_take(wire, COLUMN_STRINGS, wire_get_in(wire, COLUMN_STRINGS));
}
