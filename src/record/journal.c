#include "record/journal.h"

#include "record/format.h"
#include "record/wire.h"

/* The open range, the stack and the thread's name. */
#define RESERVED_CAPTURES 3

static struct journal *journal_of(struct source *source)
{
	return CONTAINER_OF(source, struct journal, source);
}

static bool has_room(const struct journal *journal, size_t size)
{
	return journal->capture_count < RECORDING_MAX_CAPTURES - RESERVED_CAPTURES &&
	       journal->captures->length + journal->range.length + size <= JOURNAL_MAX_SIZE;
}

static void close_range(struct journal *journal)
{
	if (!journal->has_range)
		return;
	wire_put(journal->captures, CAPTURE_MEMORY);
	wire_put_signed(journal->captures, journal->range_address);
	wire_put(journal->captures, journal->range_ends_at_fault);
	wire_put_bytes(journal->captures, journal->range.data, journal->range.length);
	journal->capture_count++;
	journal->has_range = false;
	journal->range.length = 0;
}

static void note_read(struct journal *journal, remote_ptr address, struct bytes got, bool faulted)
{
	if (!journal->has_range || address - journal->range_address > journal->range.length) {
		close_range(journal);
		journal->has_range = true;
		journal->range_address = address;
		journal->range_ends_at_fault = false;
	}

	size_t held = journal->range.length - (address - journal->range_address);
	if (got.length > held) {
		buffer_add(&journal->range, got.data + held, got.length - held);
		journal->range_ends_at_fault = faulted;
	} else if (got.length == held) {
		journal->range_ends_at_fault |= faulted;
	}
}

static size_t read_and_note(struct source *source, remote_ptr address, void *into, size_t length)
{
	struct journal *journal = journal_of(source);
	struct source *live = journal->event->source;
	size_t readable = live->read(live, address, into, length);

	if (has_room(journal, readable))
		note_read(journal, address, (struct bytes){into, readable}, readable < length);
	return readable;
}

static bool find_other_name(struct journal *journal, uint64_t key, struct bytes *value)
{
	const struct event *event = journal->event;
	struct remembered_name *other = &journal->other;

	if (other->asker != event->tid || other->key != key ||
	    event->monotonic_ns >= other->expiry_ns) {
		other->asker = event->tid;
		other->key = key;
		other->expiry_ns = event->monotonic_ns + other->life_ns;
		other->known = event->source->fact(event->source, FACT_PID_NAME, key, value);
		other->name.length = 0;
		if (other->known)
			buffer_add(&other->name, value->data, value->length);
	}
	*value = buffer_bytes(&other->name);
	return other->known;
}

static bool find_and_note(struct source *source, enum fact_kind kind, uint64_t key,
			  struct bytes *value)
{
	struct journal *journal = journal_of(source);
	struct source *live = journal->event->source;
	bool known = kind == FACT_PID_NAME ? find_other_name(journal, key, value)
					   : live->fact(live, kind, key, value);
	bool is_repeat =
		journal->has_fact && journal->fact_kind == kind && journal->fact_key == key;

	if (is_repeat || !has_room(journal, known ? value->length : 0))
		return known;
	wire_put(journal->captures, CAPTURE_FACT);
	wire_put(journal->captures, kind);
	wire_put(journal->captures, key);
	wire_put(journal->captures, known);
	if (known)
		wire_put_bytes(journal->captures, value->data, value->length);
	journal->capture_count++;
	journal->has_fact = true;
	journal->fact_kind = kind;
	journal->fact_key = key;
	return known;
}

void journal_init(struct journal *journal, uint64_t name_life_ns)
{
	*journal = (struct journal){.source = {.read = read_and_note, .fact = find_and_note},
				    .other.life_ns = name_life_ns};
}

void journal_release(struct journal *journal)
{
	buffer_release(&journal->range);
	buffer_release(&journal->other.name);
}

void journal_begin(struct journal *journal, const struct event *event, struct buffer *captures)
{
	journal->event = event;
	journal->captures = captures;
	journal->capture_count = 0;
	journal->has_fact = false;
}

void journal_end(struct journal *journal)
{
	close_range(journal);
	journal->event = NULL;
}
