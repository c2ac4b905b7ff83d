/* The report of --diff, as text or as JSON. */
#pragma once

#include "report/diff/findings.h"

void findings_print(const struct findings *findings, const struct ledger *ledger, bool as_json,
		    struct buffer *text);
