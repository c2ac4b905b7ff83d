/* --no-stop: a run that uses no ptrace, with BPF as its only maker of events. */
#pragma once

#include "run/launch.h"

/* Does everything that the user sees. LAUNCH is NULL if there is no command. */
struct outcome no_stop_trace(const struct run_options *options, struct sink *sink,
			     struct launch *launch);
