/* An event's record, up to its captures. event_writer.c is the mirror of this. */
#pragma once

#include "event/event.h"
#include "record/glossary_reader.h"

/* What a thread's events point to. */
struct event_storage {
	struct call call;
	struct lock_wait lock;
	struct call_schedule schedule;
	struct marker_hit marker;
};

/* Changes the previous event, or one that is all zero, by the fields that all events have. */
void event_get_head(struct wire *wire, struct event *event);
/* The fields of its kind. */
void event_get_details(struct wire *wire, struct event *event, struct event_storage *storage,
		       const struct glossary_reader *glossary);
/* The same for an operation. Its exit has only the id and the outcome. */
void event_get_operation(struct wire *wire, struct event *event, struct event_storage *storage,
			 const struct glossary_reader *glossary);
