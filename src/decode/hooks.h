/* The C functions that descriptions name with @. The generator writes their table. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>

struct decoder;

union hook {
	void (*value)(struct decoder *, uint64_t);
	void (*value1)(struct decoder *, uint64_t, uint64_t);
	void (*value2)(struct decoder *, uint64_t, uint64_t, uint64_t);
	void (*value3)(struct decoder *, uint64_t, uint64_t, uint64_t, uint64_t);
	void (*bytes)(struct decoder *, struct bytes);
	void (*bytes1)(struct decoder *, struct bytes, uint64_t);
	void (*bytes2)(struct decoder *, struct bytes, uint64_t, uint64_t);
	void (*bytes3)(struct decoder *, struct bytes, uint64_t, uint64_t, uint64_t);
	bool (*arguments)(struct decoder *);
	void (*note)(struct decoder *);
};

extern const union hook described_hooks[];
