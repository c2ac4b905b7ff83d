/* A stack as the lines of -k. */
#ifndef UTRACE_REPORT_STACK_LINES_H
#define UTRACE_REPORT_STACK_LINES_H

#include "base/buffer.h"
#include "base/map.h"
#include "event/stack.h"

/* Keeps each frame's line, since the same frames come again and again. All zero to begin with. */
struct stack_lines {
	enum stack_detail detail;
	struct map by_frame_id;
};

void stack_lines_add(struct stack_lines *lines, struct buffer *text, const struct stack *stack);
void stack_lines_release(struct stack_lines *lines);

/* For a name that the program chooses, and which must not forge a line or steer a terminal. */
void text_add_name(struct buffer *line, const char *name);
/* For one that begins a line, where blanks and brackets would let it pass for a call. */
void text_add_word(struct buffer *line, const char *name);
/* As in a line of -k, between its " > " and its newline. */
void text_add_frame(struct buffer *line, const struct frame *frame);

#endif
