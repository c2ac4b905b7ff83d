/* What the options make of a recording. */
#ifndef UTRACE_CLI_RECORDING_H
#define UTRACE_CLI_RECORDING_H

#include "cli/settings.h"

/* The sink for --record. */
struct sink *recording_start(const struct settings *settings);

/*
 * A slip on the command line must not cost the only capture of a rare failure, so this ends the
 * program if an output is the recording NAME. "-" stands for STANDARD_FD.
 */
void recording_protect(const struct settings *settings, const char *name, int standard_fd);

bool recording_wants_dumps(const struct trace_format *format);

#endif
