/* A source that passes each question on to another, and writes the answer down as a capture. */
#ifndef UTRACE_RECORD_JOURNAL_H
#define UTRACE_RECORD_JOURNAL_H

#include "record/format.h"
#include "record/wire.h"

struct journal {
	struct source source;
	const struct event *event;
	struct records *captures;
	size_t capture_count;

	/* Reads that overlap or follow each other make one capture. */
	bool has_range;
	remote_ptr range_address;
	struct buffer range;
	bool range_ends_at_fault;
	size_t needed_length; /* What the range had before the last read. */

	/* The last fact that was written for this event. */
	bool has_fact;
	enum fact_kind fact_kind;
	uint64_t fact_key;

	bool is_in_turn;
	struct buffer kept[FACT_SLOT_COUNT];
};

void journal_init(struct journal *journal);
void journal_release(struct journal *journal);

/*
 * Between these two, the journal stands for the source of EVENT and adds to CAPTURES. IS_IN_TURN
 * promises that they are the next to go into the current block.
 */
void journal_begin(struct journal *journal, const struct event *event, struct records *captures,
		   bool is_in_turn);
void journal_end(struct journal *journal);

void journal_start_block(struct journal *journal);

#endif
