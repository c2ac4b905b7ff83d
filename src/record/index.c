#include "record/index.h"

#include "base/memory.h"
#include "record/format.h"

void index_add(struct block_index *index, struct index_entry entry)
{
	if (index->count == RECORDING_MAX_INDEX)
		return;
	index->entries = array_grow(index->entries, index->count, &index->capacity, sizeof entry);
	index->entries[index->count++] = entry;
}

void index_put(struct records *block, const struct block_index *index)
{
	wire_put(block, RECORD_INDEX);
	wire_put(block, index->count);
	for (size_t i = 0; i < index->count; i++) {
		wire_put(block, index->entries[i].place.offset);
		wire_put(block, index->entries[i].place.number);
		wire_put(block, index->entries[i].checkpoint_ns);
	}
	records_end(block);
}

struct block_index index_find_start(struct block_reader *reader, uint64_t since_ns)
{
	struct wire *wire = &reader->wire;
	struct block_index plan = {0};
	size_t needed = 0;
	struct index_entry checkpoint = {0};
	struct block_place last;

	if (!block_reader_find_last(reader, &last))
		return plan;
	block_reader_seek(reader, last);
	if (block_read(reader) != BLOCK_READ || !wire_enter_record(wire) ||
	    wire_get(wire) != RECORD_INDEX)
		return plan;
	for (uint64_t count = wire_get_up_to(wire, RECORDING_MAX_INDEX), offset = 0; count--;) {
		struct index_entry entry;

		entry.place.offset = wire_get(wire);
		entry.place.number = (uint32_t)wire_get(wire);
		entry.checkpoint_ns = wire_get(wire);
		if (wire->fault || entry.place.offset <= offset || entry.checkpoint_ns >= since_ns)
			break;
		offset = entry.place.offset;
		if (entry.checkpoint_ns) {
			checkpoint = entry;
			needed = plan.count;
		} else {
			index_add(&plan, entry);
		}
	}
	plan.count = needed;
	if (checkpoint.checkpoint_ns)
		index_add(&plan, checkpoint);
	return plan;
}
