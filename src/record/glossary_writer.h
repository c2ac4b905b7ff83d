/* Texts and frames are written once, ahead of the first event that has them, and then numbered. */
#pragma once

#include "base/map.h"
#include "event/stack.h"
#include "record/wire.h"

struct glossary_writer {
	struct records news; /* The texts and frames that are still to be written. */
	struct map texts;    /* By hash. */
	size_t text_total;
	struct map frames; /* By id. */
	struct records numbers;
	bool overflowed; /* A name or a frame has been left out for lack of room. */
};

/* 0 for NULL, and if there is no room for it. */
uint64_t glossary_number_text(struct glossary_writer *glossary, const char *text);
/* Adds a CAPTURE_STACK to RECORD. Returns the number of frames that there was room for. */
size_t glossary_put_stack(struct glossary_writer *glossary, struct records *record,
			  const struct stack *stack);
void glossary_writer_release(struct glossary_writer *glossary);
