#include "report/diff/noise.h"

#include "base/clock.h"

struct threshold {
	uint64_t difference;
	double ratio;
};

/* By regularity, for one thread and for several. */
static const struct threshold count_thresholds[REGULARITY_COUNT][2] = {
	[REGULAR] = {{1, 1}, {20, 1.1}},
	[REGULAR_IF_ALONE] = {{1, 1}, {500, 2}},
	[IRREGULAR] = {{500, 1.25}, {800, 3}},
	[CONTENDED] = {{500, 1.25}, {20000, 10}},
};

static const struct threshold longest_threshold = {300 * NS_PER_MS, 1.1};
static const struct threshold total_threshold = {300 * NS_PER_MS, 1.5};
/* Nothing tells how busy a child was that was not traced. */
static const struct threshold blind_wait_threshold = {400 * NS_PER_MS, 4};
/* Any call may lose its CPU for a time slice. */
#define TIME_SLICE_NS (5 * NS_PER_MS)

static bool exceeds(uint64_t more, uint64_t less, struct threshold threshold)
{
	return more > less && more - less >= threshold.difference &&
	       (double)more >= (double)less * threshold.ratio;
}

static bool counts_differ(const struct ledger *ledger, enum regularity regularity, uint64_t old,
			  uint64_t new)
{
	return ledger_is_surely_unequal(ledger, old, new) &&
	       exceeds(max_u64(old, new), min_u64(old, new),
		       count_thresholds[regularity][ledger_is_concurrent(ledger)]);
}

bool count_has_changed(const struct ledger *ledger, const struct call_tally *call)
{
	const struct call_figures *old = &call->runs[OLD];
	const struct call_figures *new = &call->runs[NEW];
	uint64_t old_calls = 0;
	uint64_t new_calls = 0;

	for (enum regularity each = REGULAR; each < REGULARITY_COUNT; each++) {
		old_calls += old->calls_by_regularity[each];
		new_calls += new->calls_by_regularity[each];
		/* The same calls are regular on a file, and not on a pipe. */
		if (counts_differ(ledger, each, old_calls, new_calls) &&
		    counts_differ(ledger, each, old->calls, new->calls))
			return true;
	}
	return false;
}

bool failures_have_changed(const struct ledger *ledger, const uint64_t counts[SIDE_COUNT])
{
	if (!counts[OLD] || !counts[NEW])
		return ledger_is_surely_unequal(ledger, counts[OLD], counts[NEW]);
	return counts_differ(ledger, REGULAR, counts[OLD], counts[NEW]);
}

static uint64_t busy_elsewhere_ns(const struct ledger *ledger, const struct call_tally *call,
				  enum side side)
{
	uint64_t busy_ns = ledger->runs[side].busy_ns;

	return busy_ns - min_u64(busy_ns, call->runs[side].busy_ns);
}

static bool is_slower(const struct ledger *ledger, const struct call_tally *call, enum side side)
{
	enum side other = side == OLD ? NEW : OLD;
	const struct run_facts *run = &ledger->runs[side];
	const struct call_figures *slow = &call->runs[side];
	const struct call_figures *fast = &call->runs[other];
	uint64_t longest_ns = max_u64(fast->longest_wait_ns, fast->longest_other_ns);

	/* What the run's threads lost to load may have kept each of the others waiting. */
	uint64_t busy_ns = busy_elsewhere_ns(ledger, call, side);
	uint64_t lost_ns = busy_ns - min_u64(busy_ns, busy_elsewhere_ns(ledger, call, other));
	bool waits_blindly = slow->waited_ns && run->is_concurrent && !run->follows_forks;

	return exceeds(slow->longest_other_ns, longest_ns, longest_threshold) ||
	       exceeds(slow->longest_wait_ns, longest_ns + (run->most_threads > 1 ? lost_ns : 0),
		       waits_blindly ? blind_wait_threshold : longest_threshold) ||
	       exceeds(slow->total_ns,
		       fast->total_ns + slow->calls * TIME_SLICE_NS + lost_ns * run->most_threads,
		       waits_blindly ? blind_wait_threshold : total_threshold);
}

bool time_has_changed(const struct ledger *ledger, const struct call_tally *call)
{
	return (!ledger->runs[OLD].is_cut_short && is_slower(ledger, call, NEW)) ||
	       (!ledger->runs[NEW].is_cut_short && is_slower(ledger, call, OLD));
}
