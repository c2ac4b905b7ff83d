/* The JSON of what additions_text.h shows as text. */
#ifndef UTRACE_REPORT_ADDITIONS_JSON_H
#define UTRACE_REPORT_ADDITIONS_JSON_H

#include "report/format.h"

/* The member "lock". */
void json_add_lock(struct buffer *object, const struct lock_wait *lock);
/* The members "lock" and "sched", where the call has them and they are asked for. */
void json_add_call_notes(struct buffer *object, const struct trace_format *format,
			 const struct call *call);

/* For a marker, a page fault or a sample. */
const char *json_activity_type(const struct event *event);
void json_add_activity(struct buffer *object, const struct trace_format *format,
		       const struct event *event);

#endif
