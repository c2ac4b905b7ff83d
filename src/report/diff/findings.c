#include "report/diff/findings.h"

#include "base/memory.h"
#include "report/diff/history.h"
#include "report/diff/names.h"
#include "report/diff/noise.h"

static void add(struct finding_list *list, const void *item)
{
	list->items = array_grow(list->items, list->count, &list->capacity, sizeof item);
	list->items[list->count++] = item;
}

/* Order */

#define ITEM(pointer) (*(const void *const *)(pointer))

static int ascending(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int compare_witnesses(const void *left, const void *right)
{
	const struct witness *a = ITEM(left);
	const struct witness *b = ITEM(right);

	return ascending(a->serial, b->serial);
}

static int compare_places(const void *left, const void *right)
{
	const struct place *a = ITEM(left);
	const struct place *b = ITEM(right);

	return ascending(a->serial, b->serial);
}

static int compare_endings(const void *left, const void *right)
{
	const struct ending_tally *a = ITEM(left);
	const struct ending_tally *b = ITEM(right);
	int order = strcmp(a->program, b->program);

	return order ? order : a->status - b->status;
}

static int compare_errors(const void *left, const void *right)
{
	const struct error_tally *a = ITEM(left);
	const struct error_tally *b = ITEM(right);
	int order = ascending(distance(b->counts[OLD], b->counts[NEW]),
			      distance(a->counts[OLD], a->counts[NEW]));

	if (!order)
		order = strcmp(a->call->name, b->call->name);
	return order ? order : a->error - b->error;
}

static int compare_counts(const void *left, const void *right)
{
	const struct call_tally *a = ITEM(left);
	const struct call_tally *b = ITEM(right);
	int order = ascending(distance(b->runs[OLD].calls, b->runs[NEW].calls),
			      distance(a->runs[OLD].calls, a->runs[NEW].calls));

	return order ? order : strcmp(a->name, b->name);
}

static int compare_times(const void *left, const void *right)
{
	const struct call_tally *a = ITEM(left);
	const struct call_tally *b = ITEM(right);

	return ascending(distance(b->runs[OLD].total_ns, b->runs[NEW].total_ns),
			 distance(a->runs[OLD].total_ns, a->runs[NEW].total_ns));
}

static void sort(struct finding_list *list, int (*compare)(const void *, const void *))
{
	if (list->count)
		qsort(list->items, list->count, sizeof *list->items, compare);
}

/* Places */

/* False if both runs touched it, or neither did. */
static bool only_side(const struct place *place, enum side *side)
{
	*side = place->runs[NEW].calls ? NEW : OLD;
	return !place->runs[OLD].calls != !place->runs[NEW].calls;
}

/* Names that differ only in their pids and temporary parts are one name. */
static void gather_places(struct findings *findings, const struct ledger *ledger)
{
	AUTO_BUFFER struct buffer pattern = {0};
	struct map patterns[SIDE_COUNT] = {0};
	enum side side;

	MAP_FOR_EACH(&ledger->places, struct place, place) {
		for (side = OLD; side < SIDE_COUNT; side++) {
			if (place->runs[side].calls &&
			    name_pattern(&ledger->runs[side], place->name, &pattern))
				map_put(&patterns[side], hash_of(0, buffer_bytes(&pattern)), place);
		}
	}
	MAP_FOR_EACH(&ledger->places, struct place, place) {
		if (!only_side(place, &side) || ledger->runs[side == OLD].is_cut_short)
			continue;
		/* In a full ledger, its twin may have found no room. */
		if (!name_pattern(&ledger->runs[side], place->name, &pattern) ||
		    !(ledger->is_full ||
		      map_get(&patterns[side == OLD], hash_of(0, buffer_bytes(&pattern)))))
			add(&findings->places[side], place);
	}
	for (side = OLD; side < SIDE_COUNT; side++) {
		map_release(&patterns[side], NULL);
		sort(&findings->places[side], compare_places);
	}
}

/* Outcomes and errors */

static void gather_mismatches(struct findings *findings, const struct ledger *ledger)
{
	MAP_FOR_EACH(&ledger->histories, struct history, history) {
		if (history_has_changed(history, ledger))
			add(&findings->outcomes, history->first_mismatch);
	}
	sort(&findings->outcomes, compare_witnesses);
}

/* Once the runs are known to differ, any change in the failures is worth a look. */
static void gather_errors(struct findings *findings, const struct ledger *ledger, bool runs_differ)
{
	MAP_FOR_EACH(&ledger->errors, struct error_tally, tally) {
		if (runs_differ ? ledger_is_surely_unequal(ledger, tally->counts[OLD],
							   tally->counts[NEW])
				: failures_have_changed(ledger, tally->counts))
			add(&findings->errors, tally);
	}
	sort(&findings->errors, compare_errors);
}

/* Where no call has a counterpart that ended otherwise, the first new failure is the next best. */
static void gather_new_failure(struct findings *findings)
{
	const struct witness *first = NULL;

	for (size_t i = 0; i < findings->errors.count; i++) {
		const struct error_tally *tally = findings->errors.items[i];
		const struct witness *witness = tally->first_unmatched;

		if (witness && tally->counts[NEW] > tally->counts[OLD] &&
		    (!first || witness->serial < first->serial))
			first = witness;
	}
	if (first)
		add(&findings->outcomes, first);
}

static bool has_any(const struct findings *findings)
{
	return findings->status_differs || findings->outcomes.count || findings->endings.count ||
	       findings->errors.count || findings->counts.count || findings->times.count ||
	       findings->places[OLD].count || findings->places[NEW].count;
}

static bool status_has_changed(const struct ledger *ledger)
{
	const struct run_facts *old = &ledger->runs[OLD];
	const struct run_facts *new = &ledger->runs[NEW];

	if (old->has_ended && new->has_ended)
		return old->status != new->status;
	return ledger_is_surely_unequal(ledger, old->has_ended, new->has_ended);
}

bool findings_gather(struct findings *findings, const struct ledger *ledger)
{
	*findings = (struct findings){.status_differs = status_has_changed(ledger)};
	MAP_FOR_EACH(&ledger->calls, struct call_tally, call) {
		if (count_has_changed(ledger, call))
			add(&findings->counts, call);
		if (time_has_changed(ledger, call))
			add(&findings->times, call);
	}
	MAP_FOR_EACH(&ledger->endings, struct ending_tally, ending) {
		if (failures_have_changed(ledger, ending->counts))
			add(&findings->endings, ending);
	}
	sort(&findings->counts, compare_counts);
	sort(&findings->times, compare_times);
	sort(&findings->endings, compare_endings);
	gather_places(findings, ledger);
	gather_mismatches(findings, ledger);
	gather_errors(findings, ledger, has_any(findings));
	if (!findings->outcomes.count)
		gather_new_failure(findings);
	return has_any(findings);
}

void findings_release(struct findings *findings)
{
	free(findings->outcomes.items);
	free(findings->endings.items);
	free(findings->errors.items);
	free(findings->counts.items);
	free(findings->times.items);
	free(findings->places[OLD].items);
	free(findings->places[NEW].items);
}
