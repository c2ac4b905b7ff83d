/* Structs that the kernel extends with zeros when a program passes fewer bytes than it knows. */
#pragma once

#include "decode/memory.h"

/* Gives SIZE bytes, of which no more than GIVEN are read. */
static inline bool fetch_padded(struct decoder *d, remote_ptr address, uint64_t given, size_t size,
				struct fetched *into)
{
	if (size > sizeof into->room || !fetch_bytes(d, address, min_u64(given, size), into))
		return false;
	memset(into->room + into->bytes.length, 0, size - into->bytes.length);
	into->bytes.length = size;
	return true;
}
