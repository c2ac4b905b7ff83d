/* The differences in a ledger, each kind with the most telling first. */
#pragma once

#include "report/diff/ledger.h"

struct finding_list {
	const void **items;
	size_t count, capacity;
};

struct findings {
	bool status_differs;
	struct finding_list outcomes;           /* struct witness */
	struct finding_list endings;            /* struct ending_tally */
	struct finding_list errors;             /* struct error_tally */
	struct finding_list counts, times;      /* struct call_tally */
	struct finding_list places[SIDE_COUNT]; /* struct place */
};

/* False if there are none. They point into LEDGER. */
bool findings_gather(struct findings *findings, const struct ledger *ledger);
void findings_release(struct findings *findings);
