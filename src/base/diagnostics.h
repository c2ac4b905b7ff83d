/* One-line messages on stderr, under the name that the program was started by. */
#pragma once

#include "base/buffer.h"

PRINTF_LIKE(1) void say(const char *format, ...);
/* Appends the text of ERROR, a positive errno value. */
PRINTF_LIKE(2) void say_error(int error, const char *format, ...);
/* Without the program's name. */
PRINTF_LIKE(1) void say_bare(const char *format, ...);

/* These exit with the failure status. */
PRINTF_LIKE(1) _Noreturn void die(const char *format, ...);
PRINTF_LIKE(2) _Noreturn void die_error(int error, const char *format, ...);
/* For a mistake on the command line: also points to -h. FORMAT may be NULL. */
PRINTF_LIKE(1) _Noreturn void die_usage(const char *format, ...);
/* For what has been reported already. */
_Noreturn void die_quietly(void);

/* The valid forms of a value, for the end of the fatal message that follows, if that is allowed. */
PRINTF_LIKE(1) void advise(const char *format, ...);
void diagnostics_allow_advice(bool allowed);

/* It is 1 to begin with. */
void diagnostics_set_failure_status(int status);

/* Adds the whole line that stands for a message. */
typedef void message_speller(struct buffer *line, const char *message, bool is_fatal);

/* Messages wait, unless one is fatal, until it is known how to spell them: NULL is plain text. */
void diagnostics_hold(void);
void diagnostics_release(message_speller *speller);
