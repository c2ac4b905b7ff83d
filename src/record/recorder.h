/* --record: stores each event with all that the decoders, at their most curious, ask about it. */
#ifndef UTRACE_RECORD_RECORDER_H
#define UTRACE_RECORD_RECORDER_H

#include "decode/decode.h"
#include "filter/number_set.h"
#include "record/format.h"

/* What costs too much to capture unless this run asks for it. */
struct recording_extras {
	struct decode_options decode; /* Its details of fds, pids and namespaces. */
	const struct number_set *dumped_reads, *dumped_writes;
};

/* Ends the program if FD, which is called NAME in messages, cannot be written to. */
struct sink *recorder_new(int fd, const char *name, const struct recording_settings *settings,
			  const struct recording_extras *extras);

#endif
