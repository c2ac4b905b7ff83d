/* Enters one run in a ledger. */
#pragma once

#include "report/diff/ledger.h"
#include "report/format.h"

/*
 * It wants every event, and applies FORMAT's selection itself: a call that is left out may still
 * tell that a port or a name is a matter of chance.
 */
struct sink *collector_new(struct ledger *ledger, enum side side, const struct trace_format *format,
			   bool as_json);
