/* What the options make of a recording, and what a recording makes of the options. */
#ifndef UTRACE_CLI_RECORDING_H
#define UTRACE_CLI_RECORDING_H

#include "cli/destination.h"
#include "event/sink_group.h"
#include "record/replay.h"

/* The sink for --record. */
struct sink *recording_start(const struct settings *settings);

/* Before a replay: turns on what was recorded, and says what was asked for and was not. */
void recording_fit(struct settings *settings, const struct recording_settings *run);
/* The sinks of a replay that go before the reports. */
void recording_add_helpers(struct settings *settings, const struct recording_settings *run,
			   const struct replay *replay, const struct destination *destination,
			   struct sink_group *sinks);

#endif
