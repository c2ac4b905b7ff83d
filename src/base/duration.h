/* Lengths of time, as users type them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define DURATION_FORMS "a time such as 250us, 5ms, 1.5s or 1m30s"

/* Numbers with units, in any case. A single number needs none, unless BARE_UNIT_NS is 0. */
bool parse_period(const char *text, uint64_t bare_unit_ns, uint64_t *ns);
/* For strace's options, where a bare number means microseconds. */
bool parse_duration(const char *text, uint64_t *ns);
