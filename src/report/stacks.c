#include "report/stacks.h"

#include "base/memory.h"
#include <inttypes.h>

void describe_frame(struct fields out, const char *key, const char *label,
		    const struct frame *frame)
{
	fields_words(out, "%s", label);
	if (frame->kind == FRAME_OMISSION && !out.as_json) {
		fields_words(out, "[recursion](%" PRIu64 " frames left out", frame->offset);
		if (frame->symbol_offset)
			fields_words(out, ", which repeat the last %" PRIu64, frame->symbol_offset);
		fields_words(out, ") [0x0] (recursion)");
		return;
	}

	fields_open(out, key, '{');
	if (frame->kind == FRAME_OMISSION) {
		field_number(out, "left_out", JSON_ONLY, frame->offset);
		field_number(out, "period", JSON_ONLY, frame->symbol_offset);
	}
	field_hex(out, "offset", JSON_ONLY, frame->kind == FRAME_OMISSION ? 0 : frame->offset);
	field_text(out, "module", "", frame->module);
	fields_words(out, frame->module ? "(" : "unexpected_backtracing_error");
	field_text(out, "symbol", frame->module ? "" : JSON_ONLY, frame->symbol);
	if (frame->symbol && !frame->inlined && out.as_json)
		field_number(out, "symbol_offset", JSON_ONLY, frame->symbol_offset);
	else if (frame->symbol && !frame->inlined && frame->module)
		field_hex(out, NULL, "+", frame->symbol_offset);
	fields_words(out, "%s [0x%" PRIx64 "]", frame->module ? ")" : "", frame->offset);
	field_text(out, "file", " ", frame->file);
	if (frame->file && (frame->line || !frame->kind))
		field_number(out, "line", ":", frame->line);
	field_flag(out, "inlined", frame->kind ? JSON_ONLY : " (inlined)", frame->inlined);
	field_text(out, "kind", " (", frame_kind_name(frame->kind));
	if (frame->kind)
		fields_words(out, ")");
	fields_close(out, '}');
}

static void add_line(struct buffer *text, struct stack_lines *lines, uint64_t innermost_id,
		     const struct frame *frame)
{
	uint64_t key = (innermost_id ^ frame->id) << 32 | frame->id;
	struct buffer *line = map_get(&lines->by_frame_id, key);

	if (!line) {
		line = xcalloc(1, sizeof *line);
		describe_frame(text_fields(line), NULL, " > ", frame);
		buffer_add_char(line, '\n');
		map_put(&lines->by_frame_id, key, line);
	}
	buffer_add(text, line->data, line->length);
}

void describe_stack_end(struct fields out, const struct stack *stack)
{
	/* A frame without a module has said so already. */
	bool is_said = stack->count && !stack->frames[stack->count - 1]->module;

	if (stack->end == STACK_TOO_DEEP)
		field_choice(out, "stack_end", "too_deep", " > too many stack frames\n");
	else if (stack->end == STACK_CUT_SHORT)
		field_choice(out, "stack_end", "cut_short",
			     " > stack truncated: its copy ends here\n");
	else if (stack->end == STACK_BROKEN)
		field_choice(out, "stack_end", "broken", is_said ? "" : " > backtracing_error\n");
}

void describe_stack(struct fields out, struct stack_lines *lines, const struct stack *stack)
{
	if (!stack)
		return;
	fields_open(out, "stack", '[');
	for (size_t i = 0; i < stack->count;) {
		uint64_t innermost_id = stack->frames[i]->id;
		struct frame frame = stack_next_frame(stack, &i, lines->detail);

		if (out.as_json)
			describe_frame(out, NULL, "", &frame);
		else
			add_line(out.to, lines, innermost_id, &frame);
	}
	fields_close(out, ']');
	describe_stack_end(out, stack);
}

void stack_keep(struct kept_stack *kept, const struct stack *stack)
{
	kept->known = stack ? &kept->stack : NULL;
	if (!stack)
		return;
	kept->frames.length = 0;
	buffer_add(&kept->frames, stack->frames, stack->count * sizeof(struct frame *));
	kept->stack = (struct stack){(const struct frame *const *)kept->frames.data, stack->count,
				     stack->end};
}

static bool is_interpreters_own(const struct frame *frame, const struct frame *interpreted)
{
	struct bytes symbol = bytes_of(frame->symbol ? frame->symbol : "");

	if (frame->kind != FRAME_NATIVE || !frame->module)
		return false;
	if (interpreted->kind == FRAME_PYTHON)
		return frame->module == interpreted->module || bytes_remove_prefix(&symbol, "py::");
	if (*frame->module != '/')
		return strcmp(frame->module, "[vdso]") != 0;
	if (interpreted->kind == FRAME_JAVA)
		return strstr(frame->module, "/libjvm.so");
	return (!symbol.length && strstr(frame->module, "node")) ||
	       bytes_remove_prefix(&symbol, "Builtins_") || bytes_remove_prefix(&symbol, "v8::");
}

void stack_keep_folded(struct kept_stack *kept, const struct stack *stack)
{
	const struct frame *interpreted = NULL;

	stack_keep(kept, stack);
	for (size_t i = 0; stack && i < stack->count && !interpreted; i++)
		interpreted = frame_is_interpreted(stack->frames[i]) ? stack->frames[i] : NULL;
	if (!interpreted)
		return;
	kept->frames.length = 0;
	for (size_t i = 0; i < stack->count; i++) {
		if (!is_interpreters_own(stack->frames[i], interpreted))
			buffer_add(&kept->frames, &stack->frames[i], sizeof(struct frame *));
	}
	kept->stack.count = kept->frames.length / sizeof(struct frame *);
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
