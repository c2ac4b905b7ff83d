/* What timing may do to each kind of call. */
#pragma once

#include "event/event.h"
#include "report/diff/ledger.h"

enum direction_of_data {
	MOVES_NOTHING,
	READS,
	WRITES,
};

enum direction_of_data direction_of(const struct call *call);

/* What timing has to do with one call that has ended. */
struct call_timing {
	enum regularity regularity;
	bool sleeps; /* For as long as it asked to. */
	bool waits;
	int error; /* 0 for one that only says "not yet" or "too late". */
};

struct call_timing timing_of(const struct call *call, bool is_on_plain_file);
