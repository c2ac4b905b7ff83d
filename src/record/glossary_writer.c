#include "record/glossary_writer.h"

#include "base/hash.h"
#include "base/memory.h"
#include "record/format.h"
#include "record/wire.h"

struct known_text {
	uint32_t number;
	uint32_t length;
	char text[];
};

struct known_frame {
	uint32_t number;
	uint32_t text_size;
};

static size_t stored_size(const char *text)
{
	return text ? strnlen(text, RECORDING_MAX_TEXT_SIZE) : 0;
}

uint64_t glossary_number_text(struct glossary_writer *glossary, const char *text)
{
	if (!text)
		return 0;

	size_t length = stored_size(text);
	uint64_t key = hash_mix_text(1, text, length);
	struct known_text *known;

	for (; (known = map_get(&glossary->texts, key)); key++) {
		if (known->length == length && memcmp(known->text, text, length) == 0)
			return known->number;
	}
	if (glossary->texts.count == RECORDING_MAX_TEXTS ||
	    glossary->text_total + length > RECORDING_MAX_TEXT_TOTAL) {
		glossary->overflowed = true;
		return 0;
	}
	known = xcalloc(1, sizeof *known + length);
	known->number = (uint32_t)glossary->texts.count + 1;
	known->length = (uint32_t)length;
	memcpy(known->text, text, length);
	map_put(&glossary->texts, key, known);
	glossary->text_total += length;

	wire_put(&glossary->news, RECORD_TEXT);
	wire_put_string(&glossary->news, text);
	records_end(&glossary->news);
	return known->number;
}

static size_t text_size_of(const struct frame *frame)
{
	return stored_size(frame->module) + stored_size(frame->symbol) + stored_size(frame->file);
}

/* NULL if there is no room for it. */
static const struct known_frame *learn_frame(struct glossary_writer *glossary,
					     const struct frame *frame)
{
	struct known_frame *known = map_get(&glossary->frames, frame->id);

	if (known)
		return known;

	uint64_t module = glossary_number_text(glossary, frame->module);
	uint64_t symbol = glossary_number_text(glossary, frame->symbol);
	uint64_t file = glossary_number_text(glossary, frame->file);

	glossary->overflowed |= glossary->frames.count == RECORDING_MAX_FRAMES;
	if (glossary->overflowed)
		return NULL;
	known = xcalloc(1, sizeof *known);
	*known = (struct known_frame){(uint32_t)glossary->frames.count,
				      (uint32_t)text_size_of(frame)};
	map_put(&glossary->frames, frame->id, known);

	wire_put(&glossary->news, RECORD_FRAME);
	wire_put(&glossary->news, module);
	wire_put(&glossary->news, frame->offset);
	wire_put(&glossary->news, symbol);
	wire_put(&glossary->news, frame->symbol_offset);
	wire_put(&glossary->news, file);
	wire_put(&glossary->news, frame->line);
	wire_put(&glossary->news, frame->inlined);
	wire_put(&glossary->news, frame->kind);
	records_end(&glossary->news);
	return known;
}

size_t glossary_put_stack(struct glossary_writer *glossary, struct records *record,
			  const struct stack *stack)
{
	size_t count = 0;
	size_t text_size = 0;

	records_clear(&glossary->numbers);
	for (; count < min_u64(stack->count, RECORDING_MAX_DEPTH); count++) {
		const struct known_frame *known = learn_frame(glossary, stack->frames[count]);

		if (!known)
			break;
		text_size += known->text_size;
		if (text_size > RECORDING_MAX_STACK_TEXT)
			break;
		wire_put(&glossary->numbers, known->number);
	}
	wire_put(record, CAPTURE_STACK);
	wire_put(record, count < stack->count ? STACK_TOO_DEEP : stack->end);
	wire_put(record, count);
	records_append(record, &glossary->numbers);
	return count;
}

void glossary_writer_release(struct glossary_writer *glossary)
{
	map_release(&glossary->texts, free);
	map_release(&glossary->frames, free);
	records_release(&glossary->numbers);
	records_release(&glossary->news);
}
