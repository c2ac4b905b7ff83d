/* One-line messages on stderr, under the name that the program was started by. */
#ifndef UTRACE_BASE_DIAGNOSTICS_H
#define UTRACE_BASE_DIAGNOSTICS_H

#include "base/macros.h"

PRINTF_LIKE(1) void say(const char *format, ...);
/* Appends the text of ERROR, a positive errno value. */
PRINTF_LIKE(2) void say_error(int error, const char *format, ...);

/* These exit with status 1. */
PRINTF_LIKE(1) _Noreturn void die(const char *format, ...);
PRINTF_LIKE(2) _Noreturn void die_error(int error, const char *format, ...);
/* For a mistake on the command line: also points to -h. FORMAT may be NULL. */
PRINTF_LIKE(1) _Noreturn void die_usage(const char *format, ...);

#endif
