/* What the options make of a recording. */
#pragma once

#include "cli/settings.h"

/* The sink for --record. */
struct sink *recording_start(const struct settings *settings);

bool recording_wants_dumps(const struct trace_format *format);
uint32_t recording_string_limit(const struct settings *settings);
