/* What a recording makes of the options. */
#pragma once

#include "cli/destination.h"
#include "filter/dispatcher.h"
#include "record/replay.h"

/* Before a replay: turns on what was recorded, and says what was asked for and was not. */
void replaying_fit(struct settings *settings, const struct recording_settings *run);
/* The sinks of a replay that go before the reports. */
void replaying_add_helpers(struct settings *settings, const struct recording_settings *run,
			   const struct replay *replay, const struct destination *destination,
			   struct dispatcher *sinks);
