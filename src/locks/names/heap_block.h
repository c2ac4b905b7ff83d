/* The size of a block from glibc's malloc: the only bound that an array behind a pointer has. */
#pragma once

#include "event/source.h"
#include "locks/names/path.h"

struct heap_block {
	uint64_t size;
	uint64_t slack; /* It is less than this much larger than what was asked for. */
	struct clue header;
};

/* False unless START looks like the start of a block that is in use. */
bool heap_block_at(struct source *memory, unsigned word_size, remote_ptr start,
		   struct heap_block *block);
