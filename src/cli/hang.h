#ifndef UTRACE_CLI_HANG_H
#define UTRACE_CLI_HANG_H

#include <stdbool.h>

struct hang_settings {
	bool wanted;
	char misfit[48]; /* The first option that would mean nothing in a snapshot. */
	bool deadlocked;
};

#endif
