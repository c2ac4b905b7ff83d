#ifndef UTRACE_CLI_HANG_H
#define UTRACE_CLI_HANG_H

#include "report/hang/hang.h"

struct hang_settings {
	bool wanted;
	bool lacks_wakeups; /* In the recording. */
	struct hang_findings findings;
};

#endif
