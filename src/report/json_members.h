/* The pieces of the objects of --json. A KEY includes its comma or brace, quotes and colon. */
#ifndef UTRACE_REPORT_JSON_MEMBERS_H
#define UTRACE_REPORT_JSON_MEMBERS_H

#include "base/buffer.h"
#include "event/stack.h"

void json_member_number(struct buffer *object, const char *key, uint64_t value);
void json_member_text(struct buffer *object, const char *key, const char *text);
void json_member_hex(struct buffer *object, const char *key, uint64_t value);

void json_add_frame(struct buffer *object, const struct frame *frame);
/* The members "stack" and perhaps "stack_end". */
void json_add_stack(struct buffer *object, const struct stack *stack, enum stack_detail detail);
void json_add_stack_end(struct buffer *object, const struct stack *stack);

#endif
