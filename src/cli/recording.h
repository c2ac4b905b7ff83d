/* What the options make of a recording, and what a recording makes of the options. */
#ifndef UTRACE_CLI_RECORDING_H
#define UTRACE_CLI_RECORDING_H

#include "cli/settings.h"
#include "record/format.h"

/* The sink for --record. */
struct sink *recording_start(const struct settings *settings);

/* Before a replay: turns on what was recorded, and says what was asked for and was not. */
void recording_fit(struct settings *settings, const struct recording_settings *run);

#endif
