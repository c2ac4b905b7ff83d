/* Stacks in reports: as the lines of -k, and in JSON. */
#pragma once

#include "emit/fields.h"
#include "event/sink.h"
#include "event/stack.h"

/* Keeps each frame's line, since the same frames come again and again. Set only the detail. */
struct stack_lines {
	enum stack_detail detail;
	struct map by_frame_id;
};

/* Whole lines, or the members "stack" and perhaps "stack_end". STACK may be NULL. */
void describe_stack(struct fields out, struct stack_lines *lines, const struct stack *stack);
void describe_stack_end(struct fields out, const struct stack *stack);
void stack_lines_release(struct stack_lines *lines);
/* In text, what a line of -k has between its " > " and its newline. */
void describe_frame(struct fields out, const char *key, const char *label,
		    const struct frame *frame);

/* A stack that outlasts its event. All zero to begin with. */
struct kept_stack {
	const struct stack *known; /* NULL, or the next member. */
	struct stack stack;
	struct buffer frames;
};

/* STACK may be NULL. */
void stack_keep(struct kept_stack *kept, const struct stack *stack);
/* Without the native frames of the interpreter, if it has interpreted ones. */
void stack_keep_folded(struct kept_stack *kept, const struct stack *stack);
