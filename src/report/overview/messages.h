/* What a process has last written to stderr. */
#pragma once

#include "event/event.h"

/* All zero to begin with. */
struct messages {
	struct buffer text;
	uint64_t dropped; /* Bytes before it. */
	uint64_t latest_ns;
};

/* For the entry of a write. It takes the first LIMIT bytes, as a recording does. */
void messages_add(struct messages *messages, const struct event *entry, uint32_t limit);

static inline uint64_t messages_end(const struct messages *messages)
{
	return messages->dropped + messages->text.length;
}

/* Where WORD stands on its own, in any case, and a plain word also in quotes or the like, at
 * POSITION or later; or NULL. */
const char *messages_find(struct messages *messages, uint64_t position, const char *word);
/*
 * The line that says best what is wrong, to be freed; or NULL. MENTION is from messages_find, or
 * NULL. Sets *IS_COMPLAINT unless it is only the last.
 */
char *messages_choose(struct messages *messages, uint64_t position, const char *mention,
		      bool *is_complaint);
