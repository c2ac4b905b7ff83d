#ifndef UTRACE_CLI_HANG_H
#define UTRACE_CLI_HANG_H

#include "report/hang.h"

struct hang_settings {
	bool wanted;
	char misfit[48]; /* The first option that would mean nothing in a snapshot. */
	struct hang_findings findings;
};

#endif
