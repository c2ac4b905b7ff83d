/* --replay: makes a recording's events happen again. */
#ifndef UTRACE_RECORD_REPLAY_H
#define UTRACE_RECORD_REPLAY_H

#include "filter/selection.h"
#include "record/format.h"

struct replay;

/*
 * NULL, with a message, if FD (NAME in messages) does not start as a recording does. The texts in
 * SETTINGS, like those in events and frames, last until replay_run has finished its sink.
 */
struct replay *replay_open(int fd, const char *name, struct recording_settings *settings);

struct replay_position {
	uint64_t offset;
	uint64_t size; /* 0 if it is not known, as in a pipe. */
};

struct replay_position replay_position(const struct replay *replay);

/* Finishes SINK and frees REPLAY. False, with a message, if the file is damaged. */
bool replay_run(struct replay *replay, const struct selection *selection, struct sink *sink);

#endif
