/* A line on the terminal that says how far a long replay has come. */
#pragma once

#include "cli/destination.h"
#include "filter/dispatcher.h"
#include "record/replay.h"

/*
 * If the terminal has room for it. It must come before the sinks that print to DESTINATION: it
 * takes the line away when they do.
 */
void replay_progress_add(struct dispatcher *sinks, const struct replay *replay,
			 const struct settings *settings, const struct destination *destination);
