/* Keeps utrace's own messages from spoiling --json on stderr. */
#ifndef UTRACE_CLI_MESSAGES_H
#define UTRACE_CLI_MESSAGES_H

#include "cli/settings.h"

/* After the last option: ends diagnostics_hold. */
void messages_begin(const struct settings *settings);

#endif
