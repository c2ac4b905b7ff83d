/* A source that passes each question on to another, and writes the answer down as a capture. */
#pragma once

#include "record/format.h"
#include "record/wire.h"

/* An event's details and captures, in a form that can go into any block, and more than once. */
struct captured {
	struct records records;
	struct buffer facts; /* How a fact is written depends on what its block has had before. */
};

struct journal {
	struct source source;
	const struct event *event;
	struct captured *captured;
	struct records *captures;
	size_t capture_count;

	/* Reads that overlap or follow each other make one capture. */
	bool has_range;
	remote_ptr range_address;
	struct buffer range;
	enum range_end range_end;
	size_t needed_length; /* What the range had before the last read. */

	/* The last fact that was written for this event. */
	bool has_fact;
	enum fact_kind fact_kind;
	uint64_t fact_key;

	struct buffer kept[FACT_SLOT_COUNT];
};

void journal_init(struct journal *journal);
void journal_release(struct journal *journal);

/* Between these two, the journal stands for the source of EVENT, and adds to CAPTURED. */
void journal_begin(struct journal *journal, const struct event *event, struct captured *captured);
void journal_end(struct journal *journal);

void journal_put(struct journal *journal, struct records *block, const struct captured *captured);
void journal_start_block(struct journal *journal);
