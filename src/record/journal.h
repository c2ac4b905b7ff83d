/* A source that passes each question on to another, and writes the answer down as a capture. */
#ifndef UTRACE_RECORD_JOURNAL_H
#define UTRACE_RECORD_JOURNAL_H

#include "event/event.h"

/* Of one event. The rest of a block is for the records before it, and for its stack. */
#define JOURNAL_MAX_SIZE ((size_t)16 << 20)

/* The last answer about another process's name: a loop tends to ask for the same one. */
struct remembered_name {
	uint64_t life_ns;
	pid_t asker;
	uint64_t key;
	uint64_t expiry_ns;
	bool known;
	struct buffer name;
};

struct journal {
	struct source source;
	const struct event *event;
	struct buffer *captures;
	size_t capture_count;

	/* Reads that overlap or follow each other make one capture. */
	bool has_range;
	remote_ptr range_address;
	struct buffer range;
	bool range_ends_at_fault;

	/* The last fact that was written for this event. */
	bool has_fact;
	enum fact_kind fact_kind;
	uint64_t fact_key;

	struct remembered_name other;
};

void journal_init(struct journal *journal, uint64_t name_life_ns);
void journal_release(struct journal *journal);

/* Between these two, the journal stands for the source of EVENT and adds to CAPTURES. */
void journal_begin(struct journal *journal, const struct event *event, struct buffer *captures);
void journal_end(struct journal *journal);

/* Call when some thread's name may have changed. */
static inline void journal_forget_names(struct journal *journal)
{
	journal->other.expiry_ns = 0;
}

#endif
