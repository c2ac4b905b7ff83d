/* Tells a change from what scheduling and a loaded machine do. doc/diff.md has the limits. */
#pragma once

#include "report/diff/ledger.h"

bool count_has_changed(const struct ledger *ledger, const struct call_tally *call);
bool time_has_changed(const struct ledger *ledger, const struct call_tally *call);
/* For errors and for endings. */
bool failures_have_changed(const struct ledger *ledger, const uint64_t counts[SIDE_COUNT]);

static inline uint64_t distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}
