/*
 * SDT markers: an observer that puts breakpoints on them and shows their hits.
 *
 * A marker is a nop, which becomes a breakpoint. Any task that runs that code without a tracer dies
 * of SIGTRAP. So all tasks that share patched memory are followed, hidden if need be, and memory is
 * restored before a task is let go. doc/markers.md has the whole picture.
 */
#pragma once

#include "filter/marker_pattern.h"
#include "tracer/tasks.h"

/* The tracer's options must have follows_all. */
struct markers *markers_new(struct tasks *tasks, struct marker_pattern *patterns, size_t count);
/* Adds the calls that must stop, whether or not they are shown. */
void markers_add_calls(struct syscall_set *calls);
/* Tracing is over, though hidden tasks may still be followed. */
void markers_conclude(struct markers *markers);
/* After the tasks. */
void markers_free(struct markers *markers);
