#ifndef UTRACE_BASE_DURATION_H
#define UTRACE_BASE_DURATION_H

#include <stdbool.h>
#include <stdint.h>

/* A number such as "1.5" with s, ms, us or ns after it; microseconds if it has no unit. */
bool parse_duration(const char *text, uint64_t *ns);

/* For our own options: also m or min, and h. A number needs a unit if BARE_UNIT_NS is 0. */
bool parse_period(const char *text, uint64_t bare_unit_ns, uint64_t *ns);

#endif
