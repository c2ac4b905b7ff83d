/*
 * -P and --path-glob in a replay. A live run also takes each path with its links resolved. Here
 * the files may be gone, or be another machine's, so only the recording can say what a path led to.
 */
#pragma once

#include "cli/settings.h"
#include "record/format.h"

/* Selects what the paths stood for in the recorded run, and says if that was left out. */
void recorded_paths_fit(struct settings *settings, const struct recording_settings *run);

/* A sink that selects the file that one of the paths is seen to open. */
struct sink *recorded_paths_follower_new(struct settings *settings, const char *directory);
