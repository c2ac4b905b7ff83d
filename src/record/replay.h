/* --replay: makes a recording's events happen again. */
#pragma once

#include "event/sink.h"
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

enum replay_result {
	REPLAY_FAILED,
	REPLAY_CUT_SHORT, /* The file ends before the run did. */
	REPLAY_WHOLE,
};

/* Finishes SINK and frees REPLAY. Says what kept it from being whole. */
enum replay_result replay_run(struct replay *replay, const struct selection *selection,
			      struct sink *sink);
