/*
 * Matches the Nth call of one name on one thing with the other run's Nth. That needs no common
 * order of the whole runs, which threads and processes do not have.
 */
#pragma once

#include "report/diff/ledger.h"

/* What the old run gave for the new run's next call. False if it had none, or that is not known. */
bool history_counterpart(const struct history *history, call_outcome *outcome);
bool history_had_error(const struct history *history, enum side side, int error);
void history_add(struct history *history, enum side side, call_outcome outcome);

/* Whether there is more to its first mismatch than another order, or more tries. */
bool history_has_changed(const struct history *history, const struct ledger *ledger);
