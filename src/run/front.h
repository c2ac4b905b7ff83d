/*
 * The process that the caller of utrace waits for, when the tracer is another.
 *
 * Filtered tasks need a tracer for as long as they live, but utrace must return when strace would.
 * So the front is the command's parent and ends as it does, and the tracer stays on if it has to.
 * Killing the front only ends the trace, so markers are taken out even after SIGKILL.
 */
#pragma once

#include "tracer/options.h"

/* In the front. CHANNEL is the reading end of a pipe from the tracer. */
struct outcome front_wait(pid_t tracer_pid, int channel, bool may_be_filtered);

/* In the tracer, when its output is complete. */
void front_report(int channel, struct outcome outcome, bool tracer_stays);
