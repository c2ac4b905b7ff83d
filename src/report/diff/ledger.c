#include "report/diff/ledger.h"

#include "base/memory.h"

/* Its share of a map, and the allocator's header. */
#define ENTRY_OVERHEAD 64
#define WITNESS_LIMIT 10000
/* More than there are calls: only made-up numbers reach it. */
#define CALL_NAME_LIMIT 2000

/* With 64 bits, the entries that fit do not collide by chance. */
uint64_t hash_of(uint64_t seed, struct bytes text)
{
	uint64_t hash = (seed + 1) * UINT64_C(0x9e3779b97f4a7c15);

	for (size_t i = 0; i < text.length; i++)
		hash = (hash ^ hash >> 29 ^ text.data[i]) * UINT64_C(0xbf58476d1ce4e5b9);
	return hash;
}

static bool take_room(struct ledger *ledger, size_t size)
{
	ledger->is_full |= ledger->size + size > LEDGER_SIZE_LIMIT;
	ledger->size += ledger->is_full ? 0 : size + ENTRY_OVERHEAD;
	return !ledger->is_full;
}

/* An entry of SIZE bytes, with NAME at NAME_OFFSET. */
static void *add_named(struct map *map, uint64_t key, size_t size, size_t name_offset,
		       const char *name)
{
	char *entry = xcalloc(1, size + strlen(name) + 1);

	memcpy(entry + name_offset, name, strlen(name) + 1);
	map_put(map, key, entry);
	return entry;
}

#define ADD_NAMED(map, key, type, member, name)                                                    \
	add_named(map, key, sizeof(type), offsetof(type, member), name)

struct call_tally *ledger_call(struct ledger *ledger, const char *name)
{
	uint64_t key = hash_of(0, bytes_of(name));
	struct call_tally *call = map_get(&ledger->calls, key);

	if (!call && ledger->calls.count >= CALL_NAME_LIMIT) {
		name = "(others)";
		key = 0;
		call = map_get(&ledger->calls, key);
	}
	return call ? call : ADD_NAMED(&ledger->calls, key, struct call_tally, name, name);
}

struct error_tally *ledger_error(struct ledger *ledger, const struct call_tally *call, int error)
{
	uint64_t key = hash_of((uint64_t)error, bytes_of(call->name));
	struct error_tally *tally = map_get(&ledger->errors, key);

	if (!tally) {
		tally = xcalloc(1, sizeof *tally);
		*tally = (struct error_tally){.call = call, .error = error};
		map_put(&ledger->errors, key, tally);
	}
	return tally;
}

struct place *ledger_place(struct ledger *ledger, enum place_kind kind, const char *name)
{
	uint64_t key = hash_of(kind, bytes_of(name));
	struct place *place = map_get(&ledger->places, key);

	if (!place && take_room(ledger, sizeof *place + strlen(name))) {
		place = ADD_NAMED(&ledger->places, key, struct place, name, name);
		place->kind = kind;
		place->serial = ledger->places.count;
	}
	return place;
}

struct history *ledger_history(struct ledger *ledger, const struct call_tally *call,
			       const char *subject)
{
	uint64_t key = hash_of(hash_of(0, bytes_of(call->name)), bytes_of(subject));
	struct history *history = map_get(&ledger->histories, key);

	if (!history && take_room(ledger, sizeof *history)) {
		history = xcalloc(1, sizeof *history);
		map_put(&ledger->histories, key, history);
	}
	return history;
}

struct ending_tally *ledger_ending(struct ledger *ledger, const char *program, int status)
{
	uint64_t key = hash_of((uint64_t)status, bytes_of(program));
	struct ending_tally *ending = map_get(&ledger->endings, key);

	if (!ending && take_room(ledger, sizeof *ending + strlen(program))) {
		ending = ADD_NAMED(&ledger->endings, key, struct ending_tally, program, program);
		ending->status = status;
	}
	return ending;
}

struct witness *ledger_witness(struct ledger *ledger, struct bytes quotation)
{
	/* A full ledger still has room for a few. */
	const size_t few = 100;

	if (ledger->witness_count >= WITNESS_LIMIT ||
	    (ledger->witness_count >= few && !take_room(ledger, quotation.length)))
		return NULL;

	struct witness *witness = xcalloc(1, sizeof *witness + quotation.length + 1);
	memcpy(witness->quotation, quotation.data, quotation.length);
	ledger->witness_count++;
	return witness;
}

void ledger_note(struct ledger *ledger, struct map *set, uint64_t member)
{
	if (!map_get(set, member) && take_room(ledger, 0))
		map_put(set, member, set);
}

void ledger_release(struct ledger *ledger)
{
	for (enum side side = OLD; side < SIDE_COUNT; side++) {
		map_release(&ledger->runs[side].pids, NULL);
		map_release(&ledger->runs[side].temporary_names, NULL);
		map_release(&ledger->runs[side].named_ports, NULL);
		map_release(&ledger->runs[side].given_ports, NULL);
	}
	MAP_FOR_EACH(&ledger->errors, struct error_tally, tally)
		free(tally->first_unmatched);
	MAP_FOR_EACH(&ledger->histories, struct history, history)
		free(history->first_mismatch);
	map_release(&ledger->calls, free);
	map_release(&ledger->errors, free);
	map_release(&ledger->places, free);
	map_release(&ledger->histories, free);
	map_release(&ledger->endings, free);
}
