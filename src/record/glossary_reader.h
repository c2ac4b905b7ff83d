/* The texts and frames that a recording has described so far. They last until it is released. */
#pragma once

#include "event/stack.h"
#include "record/wire.h"

struct described_frame;

struct glossary_reader {
	char **texts;
	size_t text_count, text_capacity, text_total;
	struct described_frame **frames;
	size_t frame_count, frame_capacity;
	const struct frame **stack_frames;
	size_t stack_capacity;
	size_t stack_text_size; /* Of the latest stack. */
};

/* These read the body of a RECORD_TEXT and of a RECORD_FRAME. */
void glossary_add_text(struct glossary_reader *glossary, struct wire *wire);
void glossary_add_frame(struct glossary_reader *glossary, struct wire *wire);

/* Reads the number of a text. NULL if it is 0. */
const char *glossary_get_text(const struct glossary_reader *glossary, struct wire *wire);
/* Reads the body of a CAPTURE_STACK, which is valid until the next one. */
struct stack glossary_get_stack(struct glossary_reader *glossary, struct wire *wire);

void glossary_reader_release(struct glossary_reader *glossary);
