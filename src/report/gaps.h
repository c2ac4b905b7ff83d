/* What a report that adds things up must admit to have missed. */
#pragma once

#include "emit/fields.h"
#include "event/event.h"

/* All zero to begin with. */
struct gaps {
	uint64_t lost_calls, lost_operations;
};

void gaps_note(struct gaps *gaps, const struct event *event);
void gaps_write(struct fields out, const struct gaps *gaps);
/* A line that says how many THINGS had no room, unless there are none. */
void gaps_write_left_out(struct fields out, const char *things, uint64_t count);
/* For the threads that a recording leaves without an end. */
void gaps_write_cut_short(struct fields out, uint64_t count);
