#include "record/recorded_source.h"

#include "base/memory.h"
#include "record/listing.h"

/* About what a frame takes when it is printed, apart from its names. */
#define FRAME_TEXT_SIZE 32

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

		if (skip < range->bytes.length || (skip == range->bytes.length && range->end)) {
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
			/* A decoder reads past a string's end, which is all that is kept. */
			recorded->misses += !done || ((uint8_t *)into)[done - 1];
			break;
		}

		size_t skip = address + done - range->address;
		size_t part = min_u64(range->bytes.length - skip, length - done);
		if (!part) {
			source->misses += range->end == RANGE_ENDS_UNCAPTURED;
			break;
		}
		memcpy((uint8_t *)into + done, range->bytes.data + skip, part);
		done += part;
	}
	recorded->taken_size += done;
	return done;
}

static bool find_captured_fact(struct source *source, enum fact_kind kind, uint64_t key,
			       struct bytes *value)
{
	struct recorded_source *recorded = recorded_of(source);

	if (kind == FACT_PID_NAME && !key) {
		*value = thread_name_bytes(recorded->name);
		return value->length;
	}
	for (size_t step = 0; step < recorded->fact_count; step++) {
		size_t index = (recorded->last_fact + step) % recorded->fact_count;
		const struct captured_fact *fact = &recorded->facts[index];

		if (fact->kind == kind && fact->key == key) {
			recorded->last_fact = index;
			*value = fact->value;
			recorded->taken_size += fact->known ? value->length : 0;
			return fact->known;
		}
	}
	/* Format 1 has no such fact. */
	recorded->misses += kind < FACT_NAMED_DELETED;
	return false;
}

static const struct stack *captured_stack(struct source *source)
{
	struct recorded_source *recorded = recorded_of(source);

	if (!recorded->has_stack)
		return NULL;
	recorded->taken_size += recorded->stack_size;
	recorded->stack_size = 0; /* Once, however many sinks ask. */
	return &recorded->stack;
}

void recorded_source_init(struct recorded_source *recorded)
{
	*recorded = (struct recorded_source){.source = {.read = read_captured,
							.fact = find_captured_fact,
							.stack = captured_stack}};
}

void recorded_source_release(struct recorded_source *recorded)
{
	free(recorded->ranges);
	free(recorded->facts);
	buffer_release(&recorded->listing);
}

static struct captured_range *add_range(struct recorded_source *recorded, struct wire *wire)
{
	recorded->ranges = array_grow(recorded->ranges, recorded->range_count,
				      &recorded->range_capacity, sizeof *recorded->ranges);

	struct captured_range *range = &recorded->ranges[recorded->range_count++];
	*range = (struct captured_range){.address = wire_get_signed(wire)};
	return range;
}

static void load_range(struct recorded_source *recorded, struct wire *wire)
{
	struct captured_range *range = add_range(recorded, wire);

	range->end = (enum range_end)wire_get_up_to(wire, RANGE_ENDS_UNCAPTURED);
	range->bytes = wire_get_bytes(wire);
}

static void load_listing(struct recorded_source *recorded, struct wire *wire)
{
	if (recorded->range_count) {
		wire_fail(wire, "a listing follows other memory");
		return;
	}

	struct captured_range *range = add_range(recorded, wire);
	listing_get(wire, &recorded->listing);
	range->bytes = buffer_bytes(&recorded->listing);
}

static void load_fact(struct recorded_source *recorded, struct wire *wire)
{
	recorded->facts = array_grow(recorded->facts, recorded->fact_count,
				     &recorded->fact_capacity, sizeof *recorded->facts);

	struct captured_fact *fact = &recorded->facts[recorded->fact_count++];
	fact->kind = wire_get(wire);
	fact->key = wire_get(wire);

	uint64_t answer = wire_get_up_to(wire, ANSWER_AS_KEPT);
	struct bytes *kept = &recorded->kept[fact_slot(fact->kind, fact->key)];

	fact->known = answer != ANSWER_UNKNOWN;
	fact->value = *kept;
	if (answer == ANSWER_GIVEN || answer == ANSWER_GIVEN_AND_KEPT)
		fact->value = wire_get_bytes(wire);
	if (answer == ANSWER_GIVEN_AND_KEPT)
		*kept = fact->value;
	if (fact->known && !fact->value.data)
		wire_fail(wire, "a fact repeats one that was never given");
}

void recorded_source_start_block(struct recorded_source *recorded)
{
	memset(recorded->kept, 0, sizeof recorded->kept);
}

static void load_name(struct thread_name *name, struct wire *wire)
{
	struct bytes text = wire_get_bytes(wire);

	if (text.length > sizeof name->text)
		wire_fail(wire, "a thread's name is longer than the limit");
	thread_name_set(name, text);
}

void recorded_source_load(struct recorded_source *recorded, struct wire *wire,
			  struct glossary_reader *glossary, struct thread_name *name)
{
	size_t count = 0;

	recorded->range_count = recorded->last_range = 0;
	recorded->fact_count = recorded->last_fact = 0;
	recorded->has_stack = false;
	recorded->taken_size = 0;
	recorded->name = name;
	for (uint64_t type; (type = wire_get(wire)) != CAPTURE_END;) {
		if (type > CAPTURE_LISTING) {
			recorded->skipped +=
				wire_skip_unknown(wire, "a capture has an unknown type");
			return;
		}
		if (++count > RECORDING_MAX_CAPTURES) {
			wire_fail(wire, "an event has more captures than the limit");
		} else if (type == CAPTURE_MEMORY) {
			load_range(recorded, wire);
		} else if (type == CAPTURE_LISTING) {
			load_listing(recorded, wire);
		} else if (type == CAPTURE_FACT) {
			load_fact(recorded, wire);
		} else if (type == CAPTURE_NAME) {
			load_name(name, wire);
		} else {
			recorded->stack = glossary_get_stack(glossary, wire);
			recorded->stack_size =
				glossary->stack_text_size + recorded->stack.count * FRAME_TEXT_SIZE;
			recorded->has_stack = true;
		}
	}
}
