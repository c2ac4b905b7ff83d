/* --hang with a command, which runs untraced until its time is up. */
#pragma once

#include "run/run.h"

/* As timeout(1) has it. */
#define EXIT_TIMED_OUT 124

/* If the command is late, publishes a snapshot of all that it has started, and kills that. */
struct outcome run_with_watchdog(const struct run_options *options, struct sink *sink);
