/* What a trace can hold that strace's cannot, for text and JSON alike. */
#pragma once

#include "emit/fields.h"
#include "report/format.h"

/* As in "mutex pool->lock, held by 4441". Without a LABEL, it is for JSON only. */
void describe_lock(struct fields out, const char *label, const struct lock_wait *lock);
/* The same as a comment, if the call has a lock and locks are shown. */
void describe_lock_note(struct fields out, const struct trace_format *format,
			const struct call *call);
/* The comments after a call's result: its lock, and where its time went. */
void describe_call_notes(struct fields out, const struct trace_format *format,
			 const struct event *exit);
/* The line of a marker, a page fault or a sample, without its prefix and its end. */
void describe_activity(struct fields out, const struct trace_format *format,
		       const struct event *event);
/* The same for the place of calls or signals that were lost. */
void describe_loss(struct fields out, const struct event *loss);
