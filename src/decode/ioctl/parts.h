/* What the hooks of ioctl share, mostly to print one struct part on entry and part on exit. */
#pragma once

#include "abi/types.h"
#include "decode/arrays.h"
#include "decode/described.h"

static inline uint32_t ioctl_request(const struct decoder *d)
{
	return (uint32_t)d->call->args[1];
}

static inline remote_ptr ioctl_argument(const struct decoder *d)
{
	return d->call->args[2];
}

/* Emits KEY and opens the struct. If SIZE bytes cannot be read, emits the address instead. */
static inline bool begin_ioctl_struct(struct decoder *d, const char *key, uint64_t size,
				      struct fetched *into)
{
	emit_key(d->out, key);
	if (!fetch_or_emit_address(d, ioctl_argument(d), size, into))
		return false;
	emit_begin(d->out, GROUP_STRUCT);
	return true;
}

/* Fails if the call has failed. */
static inline bool refetch_ioctl_struct(struct decoder *d, uint64_t size, struct fetched *into)
{
	return call_succeeded(d) && fetch_bytes(d, ioctl_argument(d), size, into);
}

static inline void decode_elements_at(struct decoder *d, const struct type *type,
				      remote_ptr address, uint64_t count)
{
	struct array array;

	for (array_at(d, &array, address, count, type->size); array_next(d, &array);)
		decode_in_place(d, type, array.element.bytes);
}

/* 'a', or '\x01' */
void emit_character(struct decoder *d, uint8_t character);
