/* The members that describe an event, in --json, in a timeline and in quotations alike. */
#pragma once

#include "emit/fields.h"
#include "report/format.h"

/* The thread and the time. */
void json_add_origin(struct buffer *object, const struct trace_format *format,
		     const struct event *event, const struct thread_identity *thread);

/* A call's members before its arguments, and from its exit on. DECODER writes to OBJECT. */
void json_add_call_identity(struct buffer *object, const struct trace_format *format,
			    const struct event *entry);
void json_add_call_outcome(struct buffer *object, const struct trace_format *format,
			   struct decoder *decoder, const struct event *exit);

void field_signal(struct fields out, const char *key, const char *label, int signal);
/* For EVENT_EXITED and EVENT_KILLED. In text, as in "exited with 1". */
void describe_death(struct fields out, const struct event *event);
