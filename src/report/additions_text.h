/* What a trace's lines can hold that strace's cannot. */
#ifndef UTRACE_REPORT_ADDITIONS_TEXT_H
#define UTRACE_REPORT_ADDITIONS_TEXT_H

#include "report/format.h"

/* As in "mutex pool->lock, held by 4441". */
void text_add_lock(struct buffer *line, const struct lock_wait *lock);
/* The same as a comment, if the call has a lock and locks are shown. */
void text_add_lock_note(struct buffer *line, const struct trace_format *format,
			const struct call *call);
/* The comments after a call's result: its lock, and where its time went. */
void text_add_call_notes(struct buffer *line, const struct trace_format *format,
			 const struct event *exit);
/* The line of a marker, a page fault or a sample, without its prefix and newline. */
void text_add_activity(struct buffer *line, const struct trace_format *format,
		       const struct event *event);

#endif
