/* --record: stores each event with all that the decoders, at their most curious, ask about it. */
#ifndef UTRACE_RECORD_RECORDER_H
#define UTRACE_RECORD_RECORDER_H

#include "event/event.h"
#include "record/format.h"

/* Ends the program if FD, which is called NAME in messages, cannot be written to. */
struct sink *recorder_new(int fd, const char *name, const struct recording_settings *settings);

#endif
