#include "report/gaps.h"

void gaps_note(struct gaps *gaps, const struct event *event)
{
	if (event->kind == EVENT_LOSS && event->loss.kind == LOST_CALLS)
		gaps->lost_calls += event->loss.count;
	else if (event->kind == EVENT_LOSS && event->loss.kind == LOST_OPERATIONS)
		gaps->lost_operations += event->loss.count;
}

static void write_gap(struct fields out, const char *things, uint64_t count, const char *reason,
		      const char *words)
{
	if (!count)
		return;
	fields_begin_line(out, "left_out");
	field_number(out, "count", "Left out: ", count);
	field_text(out, "what", " ", things);
	field_choice(out, "reason", reason, words);
	fields_end_line(out);
}

void gaps_write(struct fields out, const struct gaps *gaps)
{
	const char *words = " that were lost, so this report may be wrong about what they did.";

	write_gap(out, loss_names[LOST_CALLS].plural, gaps->lost_calls, "lost", words);
	write_gap(out, loss_names[LOST_OPERATIONS].plural, gaps->lost_operations, "lost", words);
}

void gaps_write_left_out(struct fields out, const char *things, uint64_t count)
{
	write_gap(out, things, count, "limit", ", beyond the limit of this report.");
}

void gaps_write_cut_short(struct fields out, uint64_t count)
{
	write_gap(out, "threads", count, "cut_short", " whose ends the recording lacks.");
}
