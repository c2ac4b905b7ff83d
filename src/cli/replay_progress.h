/* A line on the terminal that says how far a long replay has come. */
#ifndef UTRACE_CLI_REPLAY_PROGRESS_H
#define UTRACE_CLI_REPLAY_PROGRESS_H

#include "record/replay.h"
#include "report/output.h"

/* It must come before the sinks that print to OUTPUT: it takes the line away when they do. */
struct sink *replay_progress_new(const struct replay *replay, const struct output *output);

#endif
