#include "record/recorded_source.h"

#include "base/memory.h"
#include "record/format.h"

static struct recorded_source *recorded_of(struct source *source)
{
	return CONTAINER_OF(source, struct recorded_source, source);
}

/* The range that holds ADDRESS, or else one that proves it unreadable, or NULL. */
static const struct captured_range *find_range(struct recorded_source *recorded, remote_ptr address)
{
	for (size_t step = 0; step < recorded->range_count; step++) {
		size_t index = (recorded->last_range + step) % recorded->range_count;
		const struct captured_range *range = &recorded->ranges[index];
		uint64_t skip = address - range->address;

		if (skip < range->bytes.length ||
		    (skip == range->bytes.length && range->ends_at_fault)) {
			recorded->last_range = index;
			return range;
		}
	}
	return NULL;
}

static size_t read_captured(struct source *source, remote_ptr address, void *into, size_t length)
{
	struct recorded_source *recorded = recorded_of(source);
	size_t done = 0;

	while (done < length) {
		const struct captured_range *range = find_range(recorded, address + done);

		if (!range) {
			/* A decoder reads ahead of a string's end, so a short answer may well do.
			 */
			recorded->misses += done == 0;
			break;
		}

		size_t skip = address + done - range->address;
		size_t part = min_u64(range->bytes.length - skip, length - done);
		if (!part)
			break;
		memcpy((uint8_t *)into + done, range->bytes.data + skip, part);
		done += part;
	}
	return done;
}

static bool find_captured_fact(struct source *source, enum fact_kind kind, uint64_t key,
			       struct bytes *value)
{
	struct recorded_source *recorded = recorded_of(source);

	for (size_t step = 0; step < recorded->fact_count; step++) {
		size_t index = (recorded->last_fact + step) % recorded->fact_count;
		const struct captured_fact *fact = &recorded->facts[index];

		if (fact->kind == kind && fact->key == key) {
			recorded->last_fact = index;
			*value = fact->value;
			return fact->known;
		}
	}
	recorded->misses++;
	return false;
}

static const struct stack *captured_stack(struct source *source)
{
	struct recorded_source *recorded = recorded_of(source);

	return recorded->has_stack ? &recorded->stack : NULL;
}

void recorded_source_init(struct recorded_source *recorded)
{
	*recorded = (struct recorded_source){.source = {.read = read_captured,
							.fact = find_captured_fact,
							.stack = captured_stack}};
}

void recorded_source_release(struct recorded_source *recorded)
{
	for (size_t i = 0; i < recorded->all_frame_count; i++) {
		free((char *)recorded->all_frames[i]->module);
		free((char *)recorded->all_frames[i]->symbol);
		free((char *)recorded->all_frames[i]->file);
		free(recorded->all_frames[i]);
	}
	free(recorded->all_frames);
	free(recorded->frames);
	free(recorded->ranges);
	free(recorded->facts);
}

char *wire_get_optional_text(struct wire *wire)
{
	if (!wire_get_up_to(wire, 1))
		return NULL;

	struct bytes text = wire_get_bytes(wire);
	return xstrndup((const char *)text.data, text.length);
}

void recorded_source_add_frame(struct recorded_source *recorded, struct wire *wire)
{
	struct frame *frame = xcalloc(1, sizeof *frame);

	frame->id = (uint32_t)recorded->all_frame_count;
	frame->module = wire_get_optional_text(wire);
	frame->offset = wire_get(wire);
	frame->symbol = wire_get_optional_text(wire);
	frame->symbol_offset = wire_get(wire);
	frame->file = wire_get_optional_text(wire);
	frame->line = (uint32_t)wire_get_up_to(wire, UINT32_MAX);
	frame->inlined = wire_get_up_to(wire, 1);
	recorded->all_frames = array_grow(recorded->all_frames, recorded->all_frame_count,
					  &recorded->all_frame_capacity, sizeof(struct frame *));
	recorded->all_frames[recorded->all_frame_count++] = frame;
}

static void load_range(struct recorded_source *recorded, struct wire *wire)
{
	recorded->ranges = array_grow(recorded->ranges, recorded->range_count,
				      &recorded->range_capacity, sizeof *recorded->ranges);

	struct captured_range *range = &recorded->ranges[recorded->range_count++];
	range->address = wire_get(wire);
	range->ends_at_fault = wire_get_up_to(wire, 1);
	range->bytes = wire_get_bytes(wire);
}

static void load_fact(struct recorded_source *recorded, struct wire *wire)
{
	recorded->facts = array_grow(recorded->facts, recorded->fact_count,
				     &recorded->fact_capacity, sizeof *recorded->facts);

	struct captured_fact *fact = &recorded->facts[recorded->fact_count++];
	fact->kind = wire_get(wire);
	fact->key = wire_get(wire);
	fact->known = wire_get_up_to(wire, 1);
	fact->value = fact->known ? wire_get_bytes(wire) : (struct bytes){0};
}

static void load_stack(struct recorded_source *recorded, struct wire *wire)
{
	struct stack *stack = &recorded->stack;

	stack->end = (enum stack_end)wire_get_up_to(wire, STACK_BROKEN);
	stack->count = 0;
	for (uint64_t count = wire_get(wire); stack->count < count && !wire->fault;) {
		uint64_t number = wire_get(wire);

		if (number >= recorded->all_frame_count) {
			wire_fail(wire, "a stack has a frame that was never described");
			break;
		}
		recorded->frames = array_grow(recorded->frames, stack->count,
					      &recorded->frame_capacity, sizeof(struct frame *));
		recorded->frames[stack->count++] = recorded->all_frames[number];
	}
	stack->frames = recorded->frames;
	recorded->has_stack = true;
}

void recorded_source_load(struct recorded_source *recorded, struct wire *wire)
{
	recorded->range_count = recorded->last_range = 0;
	recorded->fact_count = recorded->last_fact = 0;
	recorded->has_stack = false;
	for (uint64_t type; (type = wire_get_up_to(wire, CAPTURE_STACK)) != CAPTURE_END;) {
		if (type == CAPTURE_MEMORY)
			load_range(recorded, wire);
		else if (type == CAPTURE_FACT)
			load_fact(recorded, wire);
		else
			load_stack(recorded, wire);
	}
}
