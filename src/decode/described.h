/*
 * How C reaches the descriptions, so that it needs no struct or constant of the host. Including
 * "generated/NAME.h" makes what syscalls/NAME.calls declares available to these macros, along with
 * K_CONSTANT for each constant and a prototype for each hook.
 */
#pragma once

#include "abi/storage.h"
#include "decode/decoder.h"

struct field {
	uint16_t offset;
	uint16_t size;
	uint8_t storage;
};

/* NOLINTNEXTLINE(bugprone-macro-parentheses): VALUES is a list in braces. */
#define PER_ABI(d, type, values) (((const type[ABI_COUNT])values)[(d)->abi])

#define TYPE(d, name) (&described_types[type_rows_##name[(d)->abi]])
#define TABLE(d, name) (&described_tables[table_rows_##name[(d)->abi]])
#define SIZE(d, name) PER_ABI(d, size_t, SIZE_##name)
/* For a constant whose value depends on the ABI, which therefore has no K_ macro. */
#define CONSTANT(d, name) PER_ABI(d, uint64_t, CONSTANT_##name)

#define FIELD_OF(d, type, name) PER_ABI(d, struct field, FIELD_##type##__##name)
#define OFFSET(d, type, name) ((size_t)FIELD_OF(d, type, name).offset)
/* A scalar field of the struct in BYTES, sign-extended if it is signed. 0 if BYTES end before it.
 */
#define FIELD(d, bytes, type, name) field_value(FIELD_OF(d, type, name), bytes)
/* As much of any field as BYTES hold. */
#define FIELD_BYTES(d, bytes, type, name) field_bytes(FIELD_OF(d, type, name), bytes)

/* As much of the range as lies within BYTES. */
static inline struct bytes slice(struct bytes bytes, size_t offset, size_t length)
{
	if (!bytes.data)
		return bytes;
	offset = min_u64(offset, bytes.length);
	return (struct bytes){bytes.data + offset, min_u64(length, bytes.length - offset)};
}

static inline uint64_t field_value(struct field field, struct bytes bytes)
{
	return storage_load(field.storage, bytes, field.offset);
}

/* A field without a size is a flexible array, which has all the rest. */
static inline struct bytes field_bytes(struct field field, struct bytes bytes)
{
	return slice(bytes, field.offset, field.size ? field.size : SIZE_MAX);
}

/* Each of these emits one value. */
void decode_scalar(struct decoder *d, const struct type *type, uint64_t value);
/* A struct shows only the fields that begin within BYTES. */
void decode_in_place(struct decoder *d, const struct type *type, struct bytes bytes);
/* As "in TYPE" does. */
void decode_at(struct decoder *d, const struct type *type, remote_ptr address);
/* As "inout STRUCT" does: on entry, or with " => " on exit. */
void decode_inout_at(struct decoder *d, const struct type *type, remote_ptr address);
/* As "in TYPE size(SIZE, 0)" does. */
void decode_versioned(struct decoder *d, const struct type *type, remote_ptr address,
		      uint64_t size);

/* A struct's keys and values, into a group that is open. */
void decode_fields(struct decoder *d, const struct type *type, struct bytes bytes);
/* The same for one that is "inout ... joined": those of the entry, or those of the exit. */
void decode_due_fields(struct decoder *d, const struct type *type, struct bytes bytes);
