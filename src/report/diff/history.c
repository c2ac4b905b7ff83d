#include "report/diff/history.h"

static uint64_t error_bit(int error)
{
	return UINT64_C(1) << (error ? 1 + error % 63 : 0);
}

/* Three bits, so that two sizes are as good as never taken for one. */
static uint64_t size_bits(uint64_t size)
{
	uint64_t hash = size * UINT64_C(0x9e3779b97f4a7c15);

	return UINT64_C(1) << (hash >> 58) | UINT64_C(1) << (hash >> 52 & 63) |
	       UINT64_C(1) << (hash >> 46 & 63);
}

static bool old_outcome_at(const struct history *history, uint64_t index, call_outcome *outcome)
{
	for (size_t i = 0; i < HISTORY_STREAKS; i++) {
		if (index < history->streaks[i].length) {
			*outcome = history->streaks[i].outcome;
			return true;
		}
		index -= history->streaks[i].length;
	}
	return false;
}

bool history_counterpart(const struct history *history, call_outcome *outcome)
{
	return old_outcome_at(history, history->runs[NEW].calls, outcome);
}

bool history_had_error(const struct history *history, enum side side, int error)
{
	return history->runs[side].error_set & error_bit(error);
}

static void extend_streaks(struct history *history, call_outcome outcome)
{
	uint64_t covered = 0;
	size_t count = 0;

	while (count < HISTORY_STREAKS && history->streaks[count].length)
		covered += history->streaks[count++].length;
	if (covered != history->runs[OLD].calls || covered == UINT32_MAX)
		return;
	if (count && history->streaks[count - 1].outcome == outcome) {
		history->streaks[count - 1].length++;
	} else if (count < HISTORY_STREAKS) {
		history->streaks[count].outcome = outcome;
		history->streaks[count].length = 1;
	}
}

void history_add(struct history *history, enum side side, call_outcome outcome)
{
	struct history_digest *digest = &history->runs[side];
	int error = outcome < 0 ? -outcome : 0;

	if (side == OLD)
		extend_streaks(history, outcome);
	digest->calls++;
	digest->error_set |= error_bit(error);
	digest->error_sum += (uint64_t)error * (uint64_t)error;
	if (outcome > 0)
		digest->size_set |= size_bits((uint64_t)outcome);
}

static bool sets_differ(const struct ledger *ledger, uint64_t old, uint64_t new)
{
	return ledger_is_surely_unequal(ledger, old, old | new) ||
	       ledger_is_surely_unequal(ledger, old | new, new);
}

bool history_has_changed(const struct history *history, const struct ledger *ledger)
{
	const struct history_digest *old = &history->runs[OLD];
	const struct history_digest *new = &history->runs[NEW];
	/* What a run writes itself may hold pids and times. */
	bool is_input = history->place && !history->place->is_written;

	return history->first_mismatch &&
	       (sets_differ(ledger, old->error_set, new->error_set) ||
		(is_input && sets_differ(ledger, old->size_set, new->size_set)) ||
		(!ledger_is_concurrent(ledger) && old->calls == new->calls &&
		 old->error_sum != new->error_sum));
}
