/* A file in the Trace Event format, written as it grows. */
#pragma once

#include "report/output.h"

struct trace_events {
	struct output output;
	bool has_events;
	bool can_rewind; /* Then each write ends the JSON, and the next one replaces that ending. */
};

struct track {
	pid_t process;
	uint32_t id;
	uint64_t busy_until_ns; /* Viewers drop a slice that overlaps an earlier one. */
};

struct trace_item {
	const char *category;
	const char *name;
	struct bytes members; /* Of "args", each with a comma before it. */
};

void trace_events_open(struct trace_events *file, struct output output);
void trace_events_flush(struct trace_events *file);
/* False if something could not be written. */
bool trace_events_close(struct trace_events *file);

void trace_events_name_process(struct trace_events *file, const struct track *track,
			       const char *name);
void trace_events_name_track(struct trace_events *file, const struct track *track,
			     const char *name);
void trace_events_rank_track(struct trace_events *file, const struct track *track, uint64_t rank);

void trace_events_add_slice(struct trace_events *file, struct track *track,
			    const struct trace_item *item, uint64_t start_ns, uint64_t end_ns);
void trace_events_add_instant(struct trace_events *file, const struct track *track,
			      const struct trace_item *item, uint64_t at_ns);
