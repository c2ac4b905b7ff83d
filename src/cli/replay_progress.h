/* A line on the terminal that says how far a long replay has come. */
#ifndef UTRACE_CLI_REPLAY_PROGRESS_H
#define UTRACE_CLI_REPLAY_PROGRESS_H

#include "cli/destination.h"
#include "event/sink_group.h"
#include "record/replay.h"

/*
 * If the terminal has room for it. It must come before the sinks that print to DESTINATION: it
 * takes the line away when they do.
 */
void replay_progress_add(struct sink_group *sinks, const struct replay *replay,
			 const struct settings *settings, const struct destination *destination);

#endif
