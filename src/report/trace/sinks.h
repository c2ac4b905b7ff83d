/* The sinks that show events one by one. */
#pragma once

#include "event/sink.h"
#include "report/format.h"
#include "report/output.h"

/* The trace as strace prints it. */
struct sink *trace_lines_new(const struct trace_format *format, struct output *output);
/* The trace as JSON Lines: see doc/json.md. */
struct sink *json_lines_new(const struct trace_format *format, struct output *output);
/* "Process N attached" and "detached", on stderr. OUTPUT is the trace's, which may be stderr too.
 */
struct sink *notices_new(struct output *output);
/* Says at the end how many perf events of each kind the kernel has dropped, if any. AS_JSON makes
 * rows in OUTPUT, in place of messages. */
struct sink *losses_new(struct output *output, bool as_json, bool has_trace);
/* --slowest: the calls that took longest, as the trace would show them. */
struct sink *slowest_new(const struct trace_format *format, size_t limit, bool as_json,
			 struct output *output);
/* Says at the end if the program has used io_uring, and how to see that. */
struct sink *unseen_rings_new(const char *remedy);
