/* What a live run needs to know of the choice between ptrace and BPF. */
#pragma once

#include "cli/settings.h"

/* Whether the run uses ptrace, and could have used --fast. */
bool engines_could_help(const struct settings *settings);
/* After the last sink has been added: says what the BPF engine must capture for them. */
void engines_fit_sinks(struct settings *settings, const struct sink *sinks);
