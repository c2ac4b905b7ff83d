#include "record/journal.h"

#include "record/listing.h"

/* The open range, the stack and the thread's name. */
#define RESERVED_CAPTURES 3

/* In struct captured, its value follows it. */
struct noted_fact {
	enum fact_kind kind;
	bool is_known;
	uint64_t key, length;
};

static struct journal *journal_of(struct source *source)
{
	return CONTAINER_OF(source, struct journal, source);
}

static bool has_room(const struct journal *journal, size_t size)
{
	return journal->capture_count < RECORDING_MAX_CAPTURES - RESERVED_CAPTURES &&
	       records_size(journal->captures) + journal->captured->facts.length +
			       journal->range.length + size <=
		       RECORDING_MAX_CAPTURED_SIZE;
}

static bool holds_listing(const struct journal *journal)
{
	const struct event *event = journal->event;

	return event->kind == EVENT_CALL_EXIT && !journal->capture_count &&
	       journal->range_end == RANGE_ENDS_UNASKED && call_is(event->call, "getdents64") &&
	       listing_is_regular(buffer_bytes(&journal->range));
}

static void close_range(struct journal *journal)
{
	if (!journal->has_range)
		return;
	if (holds_listing(journal)) {
		wire_put(journal->captures, CAPTURE_LISTING);
		wire_put_signed(journal->captures, journal->range_address);
		listing_put(journal->captures, buffer_bytes(&journal->range));
	} else {
		wire_put(journal->captures, CAPTURE_MEMORY);
		wire_put_signed(journal->captures, journal->range_address);
		wire_put(journal->captures, journal->range_end);
		wire_put_bytes(journal->captures, journal->range.data, journal->range.length);
	}
	journal->capture_count++;
	journal->has_range = false;
	journal->range.length = 0;
}

static void note_read(struct journal *journal, remote_ptr address, struct bytes got,
		      enum range_end end)
{
	if (!journal->has_range || address - journal->range_address > journal->range.length) {
		close_range(journal);
		journal->has_range = true;
		journal->range_address = address;
		journal->range_end = RANGE_ENDS_UNASKED;
	}

	size_t held = journal->range.length - (address - journal->range_address);
	journal->needed_length = journal->range.length;
	if (got.length > held) {
		buffer_add(&journal->range, got.data + held, got.length - held);
		journal->range_end = end;
	} else if (got.length == held && end) {
		journal->range_end = end;
	}
}

static size_t read_and_note(struct source *source, remote_ptr address, void *into, size_t length)
{
	struct journal *journal = journal_of(source);
	struct source *live = journal->event->source;
	uint64_t misses = live->misses;
	size_t readable = live->read(live, address, into, length);
	enum range_end end = live->misses != misses ? RANGE_ENDS_UNCAPTURED
			     : readable < length    ? RANGE_ENDS_AT_FAULT
						    : RANGE_ENDS_UNASKED;

	source->misses += live->misses - misses;

	if (has_room(journal, readable))
		note_read(journal, address, (struct bytes){into, readable}, end);
	else
		journal->needed_length = journal->range.length;
	return readable;
}

static void unread(struct source *source, remote_ptr address)
{
	struct journal *journal = journal_of(source);
	uint64_t length = max_u64(address - journal->range_address, journal->needed_length);

	if (length < journal->range.length) {
		journal->range.length = length;
		journal->range_end = RANGE_ENDS_UNASKED;
	}
}

static enum fact_answer keep(struct journal *journal, size_t slot, struct bytes value)
{
	struct buffer *kept = &journal->kept[slot];

	if (!value.length)
		return ANSWER_GIVEN;
	if (kept->length == value.length && memcmp(kept->data, value.data, value.length) == 0)
		return ANSWER_AS_KEPT;
	kept->length = 0;
	buffer_add(kept, value.data, value.length);
	return ANSWER_GIVEN_AND_KEPT;
}

static bool find_and_note(struct source *source, enum fact_kind kind, uint64_t key,
			  struct bytes *value)
{
	struct journal *journal = journal_of(source);
	struct source *live = journal->event->source;
	bool known = live->fact(live, kind, key, value);
	bool is_repeat =
		journal->has_fact && journal->fact_kind == kind && journal->fact_key == key;

	if (is_repeat || !has_room(journal, known ? value->length : 0))
		return known;

	struct noted_fact fact = {kind, known, key, known ? value->length : 0};
	buffer_add(&journal->captured->facts, &fact, sizeof fact);
	buffer_add(&journal->captured->facts, known ? value->data : NULL, fact.length);
	journal->capture_count++;
	journal->has_fact = true;
	journal->fact_kind = kind;
	journal->fact_key = key;
	return known;
}

void journal_init(struct journal *journal)
{
	*journal = (struct journal){
		.source = {.read = read_and_note, .fact = find_and_note, .unread = unread}};
}

void journal_release(struct journal *journal)
{
	buffer_release(&journal->range);
	for (size_t i = 0; i < FACT_SLOT_COUNT; i++)
		buffer_release(&journal->kept[i]);
}

void journal_begin(struct journal *journal, const struct event *event, struct captured *captured)
{
	captured->facts.length = 0;
	journal->captured = captured;
	journal->event = event;
	journal->captures = &captured->records;
	journal->capture_count = 0;
	journal->has_fact = false;
}

void journal_end(struct journal *journal)
{
	close_range(journal);
	journal->event = NULL;
}

void journal_put(struct journal *journal, struct records *block, const struct captured *captured)
{
	struct noted_fact fact;

	records_append(block, &captured->records);
	for (size_t at = 0; at < captured->facts.length; at += sizeof fact + fact.length) {
		memcpy(&fact, captured->facts.data + at, sizeof fact);

		struct bytes value = {(const uint8_t *)captured->facts.data + at + sizeof fact,
				      fact.length};
		enum fact_answer answer =
			fact.is_known ? keep(journal, fact_slot(fact.kind, fact.key), value)
				      : ANSWER_UNKNOWN;
		wire_put(block, CAPTURE_FACT);
		wire_put(block, fact.kind);
		wire_put(block, fact.key);
		wire_put(block, answer);
		if (answer == ANSWER_GIVEN || answer == ANSWER_GIVEN_AND_KEPT)
			wire_put_bytes(block, value.data, value.length);
	}
}

void journal_start_block(struct journal *journal)
{
	for (size_t i = 0; i < FACT_SLOT_COUNT; i++)
		journal->kept[i].length = 0;
}
