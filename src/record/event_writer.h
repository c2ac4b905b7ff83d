/* An event's record, up to its captures. event_reader.c is the mirror of this. */
#pragma once

#include "event/event.h"
#include "record/glossary_writer.h"

/* The type and the fields that all events have. PREVIOUS is all zero at first, and is updated. */
void event_put_head(struct records *record, const struct event *event, struct event *previous);
/* The fields of its kind. */
void event_put_details(struct records *record, const struct event *event,
		       struct glossary_writer *glossary);
