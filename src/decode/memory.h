/* Reading the traced program's memory. */
#pragma once

#include "decode/decoder.h"

/* Room for any described type, on the stack. */
struct fetched {
	struct bytes bytes;
	uint8_t room[TYPE_SIZE_LIMIT];
};

/* Every read goes through this. Returns how much of the range's start it could copy. */
size_t fetch_some(struct decoder *d, remote_ptr address, void *into, size_t length);

/* These fail for NULL, for a call outside -e verbose=, and unless they get everything. */
bool fetch(struct decoder *d, remote_ptr address, void *into, size_t length);
bool fetch_integer(struct decoder *d, remote_ptr address, unsigned storage, uint64_t *value);
/* Also fails for a LENGTH that does not fit. */
bool fetch_bytes(struct decoder *d, remote_ptr address, uint64_t length, struct fetched *into);
/* The same, but on failure it emits the address in place of the value. */
bool fetch_or_emit_address(struct decoder *d, remote_ptr address, uint64_t length,
			   struct fetched *into);

/* Like fetch_bytes, for the few structs that strace shows even outside -e verbose=. */
bool fetch_regardless(struct decoder *d, remote_ptr address, size_t length, struct fetched *into);
