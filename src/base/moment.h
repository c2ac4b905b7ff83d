/* A moment of a run, as users type it: "10s", "14:03:22.5", "2026-12-30 14:03" or "@1798182063". */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MOMENT_FORMS "a time from the start such as 1m30s, 14:03:22, '2026-12-30 14:03' or @SECONDS"

struct moment {
	enum {
		MOMENT_NONE,
		MOMENT_FROM_START,
		MOMENT_OF_DAY,
		MOMENT_SINCE_EPOCH,
	} kind;
	uint64_t ns;
};

bool moment_parse(const char *text, struct moment *moment);
/* How long after the start it is; 0 if it is not after it. */
uint64_t moment_offset(struct moment moment, uint64_t start_realtime_ns);
