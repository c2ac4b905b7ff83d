#include "locks/names/heap_block.h"

#include "locks/names/frames.h"

#include <unistd.h>

#define PREVIOUS_IN_USE 1
#define IS_MAPPED 2
#define FLAGS 7
#define ALIGNMENT 16
#define PAGE ((uint64_t)getpagesize())
#define SIZE_LIMIT (UINT64_C(1) << 30)

static bool is_chunk_size(uint64_t size, unsigned word_size)
{
	return size && size % (UINT64_C(2) * word_size) == 0 && size <= SIZE_LIMIT;
}

bool heap_block_at(struct source *memory, unsigned word_size, remote_ptr start,
		   struct heap_block *block)
{
	uint64_t header, next;

	if (start % ALIGNMENT || !memory_read_number(memory, start - word_size, word_size, &header))
		return false;

	uint64_t size = header & ~(uint64_t)FLAGS;
	if (!is_chunk_size(size, word_size))
		return false;
	block->header =
		(struct clue){.at = start - word_size, .value = header, .size = (uint8_t)word_size};
	if (header & IS_MAPPED) {
		block->size = size - ALIGNMENT;
		block->slack = PAGE + ALIGNMENT;
		return start % PAGE == ALIGNMENT && size % PAGE == 0;
	}
	block->size = size - word_size;
	block->slack = UINT64_C(2) * ALIGNMENT;
	return memory_read_number(memory, start + block->size, word_size, &next) &&
	       (next & PREVIOUS_IN_USE) && is_chunk_size(next & ~(uint64_t)FLAGS, word_size);
}
