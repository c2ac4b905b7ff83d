/* --replay=NEW --diff=OLD: see doc/diff.md. */
#ifndef UTRACE_CLI_DIFF_H
#define UTRACE_CLI_DIFF_H

#include "cli/destination.h"
#include "record/replay.h"

/* Before the options are read, so that a bad one has diff's status wherever it stands. */
void diff_anticipate(char **argv);

/* Takes the place of replay_run for NEW, which RUN describes. Returns the exit status. */
int diff_run(struct settings *settings, struct replay *new, const struct recording_settings *run,
	     struct destination *destination);

#endif
