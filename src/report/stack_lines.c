#include "report/stack_lines.h"

#include "base/memory.h"

#include <ctype.h>

static bool is_printable(uint8_t byte)
{
	return byte >= ' ' && byte <= '~';
}

static bool is_in_word(uint8_t byte)
{
	return byte < 0x7f && (isalnum(byte) || strchr("_-.:$", byte));
}

static void add_escaped(struct buffer *line, const char *name, bool (*is_plain)(uint8_t))
{
	for (const uint8_t *byte = (const uint8_t *)name; *byte; byte++) {
		if (is_plain(*byte)) {
			buffer_add_char(line, (char)*byte);
		} else {
			buffer_add_char(line, '\\');
			buffer_add_digits(line, *byte, 8, 3, '0');
		}
	}
}

void text_add_name(struct buffer *line, const char *name)
{
	add_escaped(line, name, is_printable);
}

void text_add_word(struct buffer *line, const char *name)
{
	add_escaped(line, name, is_in_word);
}

static void add_hex(struct buffer *line, uint64_t value)
{
	buffer_add_text(line, "0x");
	buffer_add_digits(line, value, 16, 0, '0');
}

void text_add_frame(struct buffer *line, const struct frame *frame)
{
	if (frame->module) {
		text_add_name(line, frame->module);
		buffer_add_char(line, '(');
		if (frame->symbol)
			text_add_name(line, frame->symbol);
		if (frame->symbol && !frame->inlined) {
			buffer_add_char(line, '+');
			add_hex(line, frame->symbol_offset);
		}
		buffer_add_char(line, ')');
	} else {
		buffer_add_text(line, "unexpected_backtracing_error");
	}
	buffer_add_text(line, " [");
	add_hex(line, frame->offset);
	buffer_add_char(line, ']');
	if (frame->file) {
		buffer_add_char(line, ' ');
		text_add_name(line, frame->file);
		buffer_add_char(line, ':');
		buffer_add_unsigned(line, frame->line);
	}
	buffer_add_text(line, frame->inlined ? " (inlined)" : "");
}

void stack_lines_add(struct stack_lines *lines, struct buffer *text, const struct stack *stack)
{
	for (size_t i = 0; i < stack->count;) {
		uint64_t innermost_id = stack->frames[i]->id;
		struct frame frame = stack_next_frame(stack, &i, lines->detail);
		uint64_t key = (innermost_id ^ frame.id) << 32 | frame.id;
		struct buffer *line = map_get(&lines->by_frame_id, key);

		if (!line) {
			line = xcalloc(1, sizeof *line);
			buffer_add_text(line, " > ");
			text_add_frame(line, &frame);
			buffer_add_char(line, '\n');
			map_put(&lines->by_frame_id, key, line);
		}
		buffer_add(text, line->data, line->length);
	}
	if (stack->end == STACK_TOO_DEEP)
		buffer_add_text(text, " > too many stack frames\n");
	else if (stack->end == STACK_CUT_SHORT)
		buffer_add_text(text, " > stack truncated: its copy ends here\n");
	else if (stack->end == STACK_BROKEN &&
		 (!stack->count || stack->frames[stack->count - 1]->module))
		buffer_add_text(text, " > backtracing_error\n");
}

static void free_line(void *line)
{
	buffer_release(line);
	free(line);
}

void stack_lines_release(struct stack_lines *lines)
{
	map_release(&lines->by_frame_id, free_line);
}
