/* Keeps utrace's own messages from spoiling --json on stderr. */
#pragma once

#include "cli/settings.h"

/* After the last option: ends diagnostics_hold. */
void messages_begin(const struct settings *settings);
