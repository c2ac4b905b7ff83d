/* The source for a replayed event: what was captured with it. */
#pragma once

#include "record/format.h"
#include "record/glossary_reader.h"
#include "record/thread_name.h"

struct captured_range {
	remote_ptr address;
	struct bytes bytes;
	enum range_end end;
};

struct captured_fact {
	uint64_t kind;
	uint64_t key;
	bool known;
	struct bytes value;
};

struct recorded_source {
	struct source source;
	uint64_t misses;     /* Questions that the recording has no answer to. */
	uint64_t skipped;    /* Records and captures of a newer utrace. */
	uint64_t taken_size; /* Of the answers that this event has given. */

	/* Look-ups start where the last one ended: decoders ask in much the same order again. */
	struct captured_range *ranges;
	size_t range_count, range_capacity, last_range;
	struct captured_fact *facts;
	size_t fact_count, fact_capacity, last_fact;

	struct bytes kept[FACT_SLOT_COUNT];
	struct buffer listing; /* One of the ranges may be here. */
	const struct thread_name *name;
	struct stack stack;
	size_t stack_size;
	bool has_stack;
};

void recorded_source_init(struct recorded_source *recorded);
void recorded_source_release(struct recorded_source *recorded);

/* Forgets what points into the previous one. */
void recorded_source_start_block(struct recorded_source *recorded);

/* Reads an event's captures, which point into the block. They may change NAME, its thread's. */
void recorded_source_load(struct recorded_source *recorded, struct wire *wire,
			  struct glossary_reader *glossary, struct thread_name *name);
