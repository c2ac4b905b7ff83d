/* --record: stores each selected event with all that a replay might ask about it. */
#pragma once

#include "event/sink.h"
#include "filter/selection.h"
#include "record/format.h"

/* What the recorder needs besides the settings that it stores. All of it must outlast it. */
struct recording_extras {
	unsigned needs; /* More of enum sink_need. */
	const struct number_set *dumped_reads, *dumped_writes;
	bool shows_names; /* Another sink looks names up at each event, and the two must agree. */
};

/* Ends the program if FD, which is called NAME in messages, cannot be written to. */
struct sink *recorder_new(int fd, const char *name, const struct recording_settings *settings,
			  const struct recording_extras *extras);
