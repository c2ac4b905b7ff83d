/* How an integer lies in a traced program's memory. */
#pragma once

#include "base/buffer.h"

/* A storage is a size in bytes, with any of these added. */
enum {
	STORAGE_SIZE_MASK = 0x0f,
	STORAGE_SIGNED = 0x10,
	STORAGE_BIG_ENDIAN = 0x20,
};

static inline unsigned storage_size(unsigned storage)
{
	return storage & STORAGE_SIZE_MASK;
}

/* Drops the bits that STORAGE does not hold. */
static inline uint64_t storage_truncate(unsigned storage, uint64_t value)
{
	unsigned bits = 8 * storage_size(storage);

	return bits < 64 ? value & ((UINT64_C(1) << bits) - 1) : value;
}

/* VALUE as it would come back from STORAGE: truncated, then sign-extended if that is signed. */
static inline uint64_t storage_convert(unsigned storage, uint64_t value)
{
	value = storage_truncate(storage, value);
	if (!(storage & STORAGE_SIGNED) || !storage_size(storage))
		return value;

	uint64_t sign = UINT64_C(1) << (8 * storage_size(storage) - 1);
	return (value ^ sign) - sign;
}

/* Whatever lies past the end of BYTES counts as zero. */
static inline uint64_t storage_load(unsigned storage, struct bytes bytes, size_t offset)
{
	size_t size = storage_size(storage);
	uint64_t value = 0;

	if (offset >= bytes.length)
		return 0;
	if (bytes.length - offset >= sizeof value)
		memcpy(&value, bytes.data + offset, sizeof value);
	else
		memcpy(&value, bytes.data + offset, bytes.length - offset);
	if (storage & STORAGE_BIG_ENDIAN)
		value = __builtin_bswap64(value) >> (64 - 8 * size);
	return storage_convert(storage, value);
}
