#include "report/json_members.h"

#include "emit/json.h"

void json_member_number(struct buffer *object, const char *key, uint64_t value)
{
	buffer_add_text(object, key);
	json_add_integer(object, value, false);
}

void json_member_text(struct buffer *object, const char *key, const char *text)
{
	buffer_add_text(object, key);
	json_add_string(object, (struct bytes){(const uint8_t *)text, strlen(text)});
}

void json_member_hex(struct buffer *object, const char *key, uint64_t value)
{
	buffer_add_text(object, key);
	buffer_add_text(object, "\"0x");
	buffer_add_digits(object, value, 16, 0, '0');
	buffer_add_char(object, '"');
}

void json_add_frame(struct buffer *object, const struct frame *frame)
{
	json_member_hex(object, "{\"offset\":", frame->offset);
	if (frame->module)
		json_member_text(object, ",\"module\":", frame->module);
	if (frame->symbol)
		json_member_text(object, ",\"symbol\":", frame->symbol);
	if (frame->symbol && !frame->inlined)
		json_member_number(object, ",\"symbol_offset\":", frame->symbol_offset);
	if (frame->file) {
		json_member_text(object, ",\"file\":", frame->file);
		json_member_number(object, ",\"line\":", frame->line);
	}
	if (frame->inlined)
		buffer_add_text(object, ",\"inlined\":true");
	buffer_add_char(object, '}');
}

void json_add_stack(struct buffer *object, const struct stack *stack, enum stack_detail detail)
{
	buffer_add_text(object, ",\"stack\":[");
	for (size_t i = 0; i < stack->count;) {
		buffer_add_text(object, i ? "," : "");

		struct frame frame = stack_next_frame(stack, &i, detail);
		json_add_frame(object, &frame);
	}
	buffer_add_char(object, ']');
	json_add_stack_end(object, stack);
}

void json_add_stack_end(struct buffer *object, const struct stack *stack)
{
	static const char *const reasons[] = {[STACK_TOO_DEEP] = "too_deep",
					      [STACK_BROKEN] = "broken",
					      [STACK_CUT_SHORT] = "cut_short"};

	if (stack->end != STACK_COMPLETE)
		json_member_text(object, ",\"stack_end\":", reasons[stack->end]);
}
