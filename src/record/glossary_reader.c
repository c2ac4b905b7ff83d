#include "record/glossary_reader.h"

#include "base/memory.h"
#include "record/format.h"

struct described_frame {
	struct frame frame;
	size_t text_size;
};

void glossary_add_text(struct glossary_reader *glossary, struct wire *wire)
{
	char *text = wire_get_string(wire);

	glossary->texts = array_grow(glossary->texts, glossary->text_count,
				     &glossary->text_capacity, sizeof(char *));
	glossary->texts[glossary->text_count++] = text;
	glossary->text_total += strlen(text);
	if (glossary->text_count > RECORDING_MAX_TEXTS ||
	    glossary->text_total > RECORDING_MAX_TEXT_TOTAL)
		wire_fail(wire, "there are more texts than the limit");
}

const char *glossary_get_text(const struct glossary_reader *glossary, struct wire *wire)
{
	uint64_t number = wire_get(wire);

	if (number > glossary->text_count)
		number = wire_fail(wire, "a text was never described");
	return number ? glossary->texts[number - 1] : NULL;
}

static const char *get_text_of(struct described_frame *described,
			       const struct glossary_reader *glossary, struct wire *wire)
{
	const char *text = glossary_get_text(glossary, wire);

	described->text_size += text ? strlen(text) : 0;
	return text;
}

void glossary_add_frame(struct glossary_reader *glossary, struct wire *wire)
{
	if (glossary->frame_count == RECORDING_MAX_FRAMES) {
		wire_fail(wire, "there are more frames than the limit");
		return;
	}

	struct described_frame *described = xcalloc(1, sizeof *described);
	struct frame *frame = &described->frame;

	frame->id = (uint32_t)glossary->frame_count;
	frame->module = get_text_of(described, glossary, wire);
	frame->offset = wire_get(wire);
	frame->symbol = get_text_of(described, glossary, wire);
	frame->symbol_offset = wire_get(wire);
	frame->file = get_text_of(described, glossary, wire);
	frame->line = (uint32_t)wire_get_up_to(wire, UINT32_MAX);
	frame->inlined = wire_get_up_to(wire, 1);
	if (wire->has_lengths)
		frame->kind = (enum frame_kind)wire_get_up_to(wire, FRAME_KIND_COUNT - 1);
	glossary->frames = array_grow(glossary->frames, glossary->frame_count,
				      &glossary->frame_capacity, sizeof(struct described_frame *));
	glossary->frames[glossary->frame_count++] = described;
}

struct stack glossary_get_stack(struct glossary_reader *glossary, struct wire *wire)
{
	struct stack stack = {.end = (enum stack_end)wire_get_up_to(wire, STACK_CUT_SHORT)};
	uint64_t count = wire_get_up_to(wire, RECORDING_MAX_DEPTH);
	size_t text_size = 0;

	while (stack.count < count && !wire->fault) {
		uint64_t number = wire_get(wire);

		if (number >= glossary->frame_count) {
			wire_fail(wire, "a stack has a frame that was never described");
			break;
		}
		glossary->stack_frames =
			array_grow(glossary->stack_frames, stack.count, &glossary->stack_capacity,
				   sizeof(struct frame *));
		glossary->stack_frames[stack.count++] = &glossary->frames[number]->frame;
		text_size += glossary->frames[number]->text_size;
	}
	if (text_size > RECORDING_MAX_STACK_TEXT)
		wire_fail(wire, "a stack is larger than the limit");
	glossary->stack_text_size = text_size;
	stack.frames = glossary->stack_frames;
	return stack;
}

void glossary_reader_release(struct glossary_reader *glossary)
{
	for (size_t i = 0; i < glossary->text_count; i++)
		free(glossary->texts[i]);
	for (size_t i = 0; i < glossary->frame_count; i++)
		free(glossary->frames[i]);
	free(glossary->texts);
	free(glossary->frames);
	free(glossary->stack_frames);
}
