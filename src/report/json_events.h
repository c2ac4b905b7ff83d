/* The members that describe an event, in --json and in a timeline alike. Each has a comma before
 * it. */
#ifndef UTRACE_REPORT_JSON_EVENTS_H
#define UTRACE_REPORT_JSON_EVENTS_H

#include "report/format.h"

/* Opens the object, with its type, thread and time. */
void json_begin_event(struct buffer *object, const struct trace_format *format, const char *type,
		      const struct event *event);

/* A call's members before its arguments, and from its exit on. DECODER writes to OBJECT. */
void json_add_call_identity(struct buffer *object, const struct trace_format *format,
			    const struct event *entry);
void json_add_call_outcome(struct buffer *object, const struct trace_format *format,
			   struct decoder *decoder, const struct event *exit);

void json_member_signal(struct buffer *object, const char *key, int signal);
/* For EVENT_EXITED and EVENT_KILLED. */
void json_add_death(struct buffer *object, const struct event *event);

#endif
