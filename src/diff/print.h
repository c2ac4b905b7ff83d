/* The report of --diff, as text or as JSON. */
#ifndef UTRACE_DIFF_PRINT_H
#define UTRACE_DIFF_PRINT_H

#include "diff/findings.h"

void findings_print(const struct findings *findings, const struct ledger *ledger, bool as_json,
		    struct buffer *text);

#endif
