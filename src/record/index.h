/*
 * The index, which lets a replay start in the middle. It lists the checkpoints, each of which
 * states the threads and their running calls again, and the blocks of texts and frames that such a
 * start must read first.
 */
#pragma once

#include "record/blocks.h"

struct index_entry {
	struct block_place place;
	uint64_t checkpoint_ns; /* No event before it is later. From the run's start; 0 for a
				   glossary. */
};

struct block_index {
	struct index_entry *entries;
	size_t count, capacity;
};

void index_add(struct block_index *index, struct index_entry entry);
void index_put(struct records *block, const struct block_index *index);
/*
 * What to read for a start at SINCE_NS: the glossaries, and last the checkpoint. Empty if there is
 * no index or no such checkpoint. Moves READER.
 */
struct block_index index_find_start(struct block_reader *reader, uint64_t since_ns);
