/* An addition to what strace does: its options, and its part in each step of a run. */
#pragma once

#include "cli/destination.h"
#include "cli/option.h"
#include "filter/dispatcher.h"
#include "record/format.h"
#include "record/replay.h"

/* The functions are called whether or not the options were given, and may be NULL. */
struct feature {
	const struct option_entry *options;
	/* After the last option, and before the common checks. Ends the program on a conflict. */
	void (*resolve)(struct settings *settings);
	/* Before a replay: says what was asked for and is not in the recording. */
	void (*fit_recording)(struct settings *settings, const struct recording_settings *run);
	/* Its reports come after the trace and the summary. */
	void (*add_reports)(struct settings *settings, struct dispatcher *sinks,
			    struct output *output);
	/* After the reports have finished. */
	void (*conclude)(const struct settings *settings, struct outcome *outcome);
};

/* In the order of --help and of the reports. Ends with NULL. */
extern const struct feature *const features[];

/* --diff takes a replay over, and has its own exit statuses. */
/* Before the options are read, so that a bad one has diff's status wherever it stands. */
void diff_anticipate(char **argv);

/* Takes the place of replay_run for NEW, which RUN describes. Returns the exit status. */
int diff_run(struct settings *settings, struct replay *new, const struct recording_settings *run,
	     struct destination *destination);

#define FEATURES_DO(step, ...)                                                                     \
	for (const struct feature *const *each = features; *each; each++)                          \
		if ((*each)->step)                                                                 \
	(*each)->step(__VA_ARGS__)
