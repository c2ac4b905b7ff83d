/* What two runs did, side by side. The old run is entered first, then the new one. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"

enum side {
	OLD,
	NEW,
	SIDE_COUNT,
};

/* How far the number of calls depends on timing. Each is looser than those before it. */
enum regularity {
	REGULAR,
	REGULAR_IF_ALONE,
	IRREGULAR,
	CONTENDED,
	REGULARITY_COUNT,
};

struct call_figures {
	uint64_t calls;
	uint64_t calls_by_regularity[REGULARITY_COUNT];
	uint64_t total_ns;
	/* A wait ends when another thread or process has done something. */
	uint64_t waited_ns, longest_wait_ns, longest_other_ns;
	uint64_t busy_ns; /* Its part of the run's. */
};

struct call_tally {
	struct call_figures runs[SIDE_COUNT];
	char name[];
};

/* A call's outcome is 0, minus an errno value, or the number of bytes read from a file. */
typedef int32_t call_outcome;

/* A call of the new run that ended otherwise than in the old one. */
struct witness {
	uint64_t serial;
	bool has_counterpart;
	call_outcome before;
	char quotation[];
};

struct error_tally {
	const struct call_tally *call;
	int error;
	uint64_t counts[SIDE_COUNT];
	struct witness *first_unmatched; /* The old run had no such failure on the same thing. */
};

enum place_kind {
	PLACE_FILE,
	PLACE_ADDRESS,
};

struct place {
	size_t serial;
	enum place_kind kind;
	bool is_written; /* By either run. */
	struct {
		uint64_t calls; /* That name it. */
		int error;      /* Of the last of them, or 0 if any succeeded. */
	} runs[SIDE_COUNT];
	char name[];
};

#define HISTORY_STREAKS 4

/* The calls of one name on one thing. */
struct history {
	const struct place *place; /* May be NULL. */
	struct history_digest {
		uint64_t calls;
		uint64_t error_set; /* A bit for each error, and the lowest for success. */
		uint64_t error_sum; /* Whatever their order. */
		uint64_t size_set;  /* The same for the sizes of reads, by their hashes. */
	} runs[SIDE_COUNT];
	/* How the old run's began. */
	struct {
		call_outcome outcome;
		uint32_t length;
	} streaks[HISTORY_STREAKS];
	struct witness *first_mismatch;
};

/* How the children that ran one program have ended, if not well. */
struct ending_tally {
	uint64_t counts[SIDE_COUNT];
	int status; /* Or minus a signal. */
	char program[];
};

struct run_facts {
	bool follows_forks;
	bool has_command;
	bool is_cut_short;  /* Whatever it lacks may have come later. */
	bool is_concurrent; /* It has several threads or processes, traced or not. */
	size_t most_threads;
	uint64_t busy_ns; /* What all threads spent neither asleep nor waiting. */

	bool has_ended;
	int status; /* Of the first process, or minus a signal. */

	/* Sets, of what changes from run to run. */
	struct map pids, temporary_names, named_ports, given_ports;
};

struct ledger {
	struct run_facts runs[SIDE_COUNT];
	struct map calls, errors, places, histories, endings; /* By hash. */
	size_t size;
	size_t witness_count;
	/* No more places or histories are added. Those that are there stay exact. */
	bool is_full;
};

#define LEDGER_SIZE_LIMIT ((size_t)128 << 20)

static inline bool ledger_is_concurrent(const struct ledger *ledger)
{
	return ledger->runs[OLD].is_concurrent || ledger->runs[NEW].is_concurrent;
}

/* Whether one run has more of something than the other can have had. */
static inline bool ledger_is_surely_unequal(const struct ledger *ledger, uint64_t old, uint64_t new)
{
	return old != new && !ledger->runs[old < new ? OLD : NEW].is_cut_short;
}

void ledger_release(struct ledger *ledger);

/* These find an entry or add it. All but the first two give NULL if there is no room. */
struct call_tally *ledger_call(struct ledger *ledger, const char *name);
struct error_tally *ledger_error(struct ledger *ledger, const struct call_tally *call, int error);
struct place *ledger_place(struct ledger *ledger, enum place_kind kind, const char *name);
struct history *ledger_history(struct ledger *ledger, const struct call_tally *call,
			       const char *subject);
struct ending_tally *ledger_ending(struct ledger *ledger, const char *program, int status);

/* NULL if there are too many. */
struct witness *ledger_witness(struct ledger *ledger, struct bytes quotation);

/* SET is one of a run's. */
void ledger_note(struct ledger *ledger, struct map *set, uint64_t member);

uint64_t hash_of(uint64_t seed, struct bytes text);
