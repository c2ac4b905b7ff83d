/* The report of --diff, as text or as JSON. */
#ifndef UTRACE_REPORT_DIFF_PRINT_H
#define UTRACE_REPORT_DIFF_PRINT_H

#include "report/diff/findings.h"

void findings_print(const struct findings *findings, const struct ledger *ledger, bool as_json,
		    struct buffer *text);

#endif
